#include "algorithms/several/breeding.hpp"

namespace cardumen::algorithms {
namespace {

constexpr double kReference = 1.2;

/// A sample that more points dominate adds next to nothing to any of them.
constexpr std::size_t kMostDominators = 12;

/// A large front loses several points between two estimates.
constexpr int kMostEstimates = 64;

/// For random places below the reference, the points that dominate each.
std::vector<Indices> dominators_of_samples(const Points& unit, int samples, Dice& dice) {
  std::vector<Indices> all;
  Reals sample(static_cast<std::size_t>(unit.objectives));
  Indices found;
  for (int k = 0; k < samples; ++k) {
    for (double& cost : sample) cost = kReference * dice.uniform();
    found.clear();
    for (int point = 0; point < unit.size() && unit.at(point, 0) <= sample[0] && found.size() <= kMostDominators;
         ++point) {
      bool dominates = true;
      for (std::size_t j = 1; j < sample.size(); ++j) dominates &= unit[point][j] <= sample[j];
      if (dominates) found.push_back(point);
    }
    if (!found.empty() && found.size() <= kMostDominators) all.push_back(found);
  }
  return all;
}

/// The volume that is expected to be lost with each point, if `leaving` of the `left` go.
Reals expected_losses(const std::vector<Indices>& dominators, std::size_t points, int left, int leaving) {
  Reals shares{0, 1};
  for (int i = 1; i < std::min<int>(leaving, kMostDominators); ++i) {
    shares.push_back(shares.back() * (leaving - i) / (left - i) * i / (i + 1));
  }
  shares.resize(kMostDominators + 1);
  Reals losses(points);
  for (const Indices& each : dominators) {
    for (const int point : each) losses[static_cast<std::size_t>(point)] += shares[each.size()];
  }
  return losses;
}

/// Whole fronts while they fit. The next one loses the points with the least expected loss, a few at a time; where the
/// samples cannot tell, the most crowded.
Indices most_voluminous(const Points& costs, int count, Pool& pool, int samples) {
  const pareto::Ranks ranks(costs);
  const Indices front = ranks.front(ranks.rank_at(count));
  const Points last = costs.subset(front);
  std::vector<Indices> dominators =
      dominators_of_samples(last.scaled(last.least(), last.greatest()), samples, pool.dice);
  const Reals distances = ranks.crowding_distances(costs);
  Reals roominess;
  for (const int point : front) roominess.push_back(distances[static_cast<std::size_t>(point)]);

  const int rank = ranks.of[static_cast<std::size_t>(front[0])];
  int leaving =
      static_cast<int>(std::count_if(ranks.of.begin(), ranks.of.end(), [&](int each) { return each <= rank; })) - count;
  const int at_once = leaving / kMostEstimates + 1;
  Reals lateness(ranks.of.size());
  for (Indices left = pareto::sorted_by(roominess); leaving > 0; leaving -= at_once) {
    const Indices order =
        pareto::sorted_by(expected_losses(dominators, front.size(), static_cast<int>(left.size()), leaving), left);
    for (const int point : std::span(order).first(static_cast<std::size_t>(std::min(at_once, leaving)))) {
      lateness[static_cast<std::size_t>(front[static_cast<std::size_t>(point)])] = 1;
    }
    auto has_left = [&](int point) {
      return lateness[static_cast<std::size_t>(front[static_cast<std::size_t>(point)])] > 0;
    };
    std::erase_if(left, has_left);
    for (Indices& each : dominators) std::erase_if(each, has_left);
  }
  for (std::size_t k = 0; k < lateness.size(); ++k) lateness[k] = lateness[k] > 0 ? 1 : -distances[k];
  return best_by_rank(ranks, lateness, count);
}

void define_hype(Search& search, const Settings& settings) {
  breed(search, settings, tournament(search));
  search.selector = feasible_first(
      [samples = static_cast<int>(settings.number("samples"))](const Points& costs, int count, Pool& pool) {
        return most_voluminous(costs, count, pool, samples);
      });
}

}  // namespace

Algorithm hype() {
  return for_several_objectives({.name = "hype",
                                 .summary = "selection by hypervolume, which random samples estimate",
                                 .paper = "Bader and Zitzler (2011)",
                                 .options = {{"samples", "M, the samples of one generation", 10'000, 100, 1e7}},
                                 .define = define_hype},
                                20);
}

}  // namespace cardumen::algorithms
