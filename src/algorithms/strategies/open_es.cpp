#include "algorithms/strategies/gradient_search.hpp"

namespace cardumen::algorithms {
namespace {

// Of Adam (Kingma and Ba, 2015).
constexpr double kFirstFading = 0.9;
constexpr double kSecondFading = 0.999;

void define_open_es(Search& search, const Settings& settings) {
  GradientSearch strategy(search, settings);
  const Vector centred_ranks = strategy.vector("centred_ranks", strategy.samples + 1);
  const Vector momentum = strategy.vector("momentum", search.dimension);
  const Vector power = strategy.vector("power", search.dimension);

  search.stages.add("centre_ranks", When::always, strategy.samples, [&](Value rank) {
    // The first samples of all the pairs, and then the second ones, so that a sum over the pairs reads both in order.
    const Value sample = strategy.ranked(rank);
    centred_ranks.put((sample & 1) * strategy.pairs() + (sample >> 1),
                      0.5 - rank.to(search.real) / (search.population.size() - 1).to(search.real));
  });
  strategy.add_moments(
      1, [&] { return strategy.pairs(); },
      [&](Value pair) {
        return Strategy::Term{pair, centred_ranks[pair] - centred_ranks[pair + strategy.pairs()]};
      },
      [&](Value j, const Values& moments) {
        const Value gradient = moments[0];
        auto unbiased_mean = [&](const Vector& kept, double fading, Value newest) {
          kept.put(j, fma(kept[j], fading, newest * (1 - fading)));
          return kept[j] / -expm1((trace::generation() + 1).to(search.real) * logarithm_of(fading));
        };
        const Value direction = unbiased_mean(momentum, kFirstFading, gradient);
        strategy.move(j, direction / (sqrt(unbiased_mean(power, kSecondFading, gradient * gradient)) + 1e-8));
      });
}

}  // namespace

Algorithm open_es() {
  return {
      .name = "open-es",
      .summary = "mirrored samples, centred ranks and Adam; for very many variables",
      .paper = "Salimans, Ho, Chen, Sidor and Sutskever (2017)",
      .options = GradientSearch::options(0.3),
      .default_population = [](int /*dimension*/) { return 128; },
      .least_population = 4,
      .most_population = kMostSamples,
      .form = population::PopulationKind::sampled,
      .repairs_inequalities = true,
      .define = define_open_es,
  };
}

}  // namespace cardumen::algorithms
