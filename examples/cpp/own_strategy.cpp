// An algorithm on the interface of the built-in ones, here an evolution strategy that stores no samples.
// Try `own_strategy compare sphere --algorithm cem`.
#include <algorithms/bound_transform.hpp>
#include <algorithms/strategies/strategy.hpp>
#include <cardumen/cardumen.hpp>

namespace algorithms = cardumen::algorithms;
using algorithms::Array;
using algorithms::Strategy;
using algorithms::Type;
using algorithms::Value;

/// Each gene's mean and deviation move towards those of the best quarter of the samples.
void define_cem(algorithms::Search& search, const algorithms::Settings& settings) {
  Strategy strategy(search, settings, Type::f64, Strategy::Noise::independent);
  const algorithms::BoundTransform box(search.module, search.encoding);
  const algorithms::Parameter rate = strategy.parameter("rate", settings.number("rate"));
  const algorithms::Vector means = strategy.vector("means", search.dimension);
  const algorithms::Vector deviations = strategy.vector("deviations", search.dimension);

  auto begin = [&](Value j, Value start, Value deviation) {
    means.put(j, box.coordinate_of(j, start));
    deviations.put(j, deviation);
  };
  strategy.define(0.5, begin,
                  [&](Value /*sample*/, const Array& z) { return box.genes_at(means.all() + deviations.all() * z); });

  auto elite = [&] { return search.population.size() / 4; };
  strategy.add_moments(
      2, elite,
      [&](Value rank) {
        return Strategy::Term{strategy.ranked(rank), 1 / elite().to(Type::f64)};
      },
      [&](Value j, const algorithms::Values& moments) {
        means.put(j, means[j] + deviations[j] * moments[0]);
        deviations.put(j, strategy.bounded(deviations[j] * sqrt(1 + *rate * (moments[1] - 1))));
      });
}

int main(int count, char** words) {
  algorithms::add_algorithm(
      {.name = "cem",
       .summary = "the cross-entropy method, with a diagonal covariance",
       .paper = "after Rubinstein (1999)",
       .options = {algorithms::step_size_option("a quarter"), {"rate", "of learning the variances", 0.5, 0, 1}},
       .default_population = [](int /*dimension*/) { return 64; },
       .least_population = 8,
       .form = cardumen::population::PopulationKind::sampled,
       .repairs_inequalities = true,
       .define = define_cem});
  return cardumen::command_line(count, words);
}
