#include "algorithms/multiobjective/variation.hpp"

namespace cardumen::algorithms {
namespace {

Indices least_crowded(const Points& costs, int count, Pool& /*pool*/) {
  const pareto::NonDominatedSort ranks(costs);
  Reals crowding = ranks.crowding_distances(costs);
  for (double& distance : crowding) distance = -distance;
  return best_by_rank(ranks, crowding, count);
}

Chosen least_crowded_in_parallel(ParallelPool& pool) {
  const Vector ranks = add_ranks(pool);
  const Crowding crowding(pool, ranks);
  return best_by_rank(pool, ranks, [&](Value place) { return -crowding.distances[place]; });
}

void define_nsga2(Search& search, const Settings& settings) {
  breed(search, settings, tournament(search));
  search.selector = {feasible_first(least_crowded), least_crowded_in_parallel};
}

}  // namespace

Algorithm nsga2() {
  return for_several_objectives({.name = "nsga2",
                                 .summary = "non-dominated sorting, with crowding distances",
                                 .paper = "Deb, Pratap, Agarwal and Meyarivan (2002)",
                                 .define = define_nsga2},
                                15);
}

}  // namespace cardumen::algorithms
