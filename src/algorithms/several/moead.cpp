#include <cmath>

#include "algorithms/several/breeding.hpp"

namespace cardumen::algorithms {
namespace {

/// A direction for each seat, and the seats nearest to it.
struct Subproblems {
  Subproblems(int objectives, int seats, int neighbours)
      : neighbours(neighbours), weights(pareto::simplex_lattice(objectives, seats)) {
    for (Dice dice(0, 0); weights.size() < seats;) {
      for (int k = 0; k < objectives; ++k) weights.costs.push_back(dice.uniform());
    }
    weights = pareto::unit_vectors(weights);
    for (int seat = 0; seat < seats; ++seat) {
      Reals farness;
      for (int other = 0; other < seats; ++other) farness.push_back(-pareto::dot(weights[seat], weights[other]));
      const Indices order = pareto::sorted_by(farness);
      nearest.insert(nearest.end(), order.begin(), order.begin() + neighbours);
    }
  }

  int neighbours;
  Points weights;
  Reals nearest;
};

double tchebycheff(std::span<const double> costs, std::span<const double> weights) {
  constexpr double kLeastWeight = 1e-4;
  double worst = 0;
  for (std::size_t k = 0; k < costs.size(); ++k) worst = std::max(worst, costs[k] / std::max(weights[k], kLeastWeight));
  return worst;
}

double boundary_intersection(std::span<const double> costs, std::span<const double> weights) {
  constexpr double kPenalty = 5;
  const double along = pareto::dot(costs, weights);
  return along + kPenalty * std::sqrt(std::max(pareto::dot(costs, costs) - along * along, 0.0));
}

/// All trials are made at once. Each subproblem then takes the best of its member and its neighbours' trials.
Indices best_for_each(Pool& pool, const Subproblems& subproblems, decltype(&tchebycheff) scalarize) {
  if (pool.members == 0) return pareto::first_indices(pool.costs.size());
  const Indices order = pareto::sorted_by(pool.violations);
  const auto feasible = std::max<std::ptrdiff_t>(std::count(pool.violations.begin(), pool.violations.end(), 0), 1);
  const Points sound = pool.costs.subset({order.begin(), order.begin() + feasible});
  const Reals ideal = ideal_point(sound, pool);
  // Halfway to the worst point, since a front can shrink to one point and a population can have far outliers.
  Reals nadir = pareto::front_of(sound).greatest();
  const Reals worst = sound.greatest();
  for (std::size_t k = 0; k < nadir.size(); ++k) nadir[k] = nadir[k] / 2 + worst[k] / 2;
  const Points unit = pool.costs.scaled(ideal, nadir);
  if (pool.violations[static_cast<std::size_t>(order[0])] > 0) pool.memory.clear();

  Indices chosen = pareto::first_indices(pool.seats);
  for (auto neighbour = subproblems.nearest.begin(); int& best : chosen) {
    auto merit_of = [&, weights = subproblems.weights[best]](int point) {
      return std::pair{pool.violations[static_cast<std::size_t>(point)], scalarize(unit[point], weights)};
    };
    auto least = merit_of(best);
    for (int k = 0; k < subproblems.neighbours; ++k) {
      const int trial = pool.members + static_cast<int>(*neighbour++);
      if (trial >= unit.size() || !(merit_of(trial) < least)) continue;
      least = merit_of(best = trial);
    }
  }
  return chosen;
}

void define_moead(Search& search, const Settings& settings) {
  const int seats = search.population.capacity();
  const Subproblems subproblems(search.objectives, seats,
                                std::min(static_cast<int>(settings.number("neighbours")), seats));
  const Vector nearest = Vector::constant(search.module, "nearest", Type::i32, subproblems.nearest);
  const Parameter neighbours(search.module, "neighbours", Type::i32, subproblems.neighbours);
  const Parameter locality = settings.in(search, "locality");
  breed(search, settings, [&](Value seat, Random& random) {
    const Value neighbour = nearest[seat * *neighbours + random.below(*neighbours)];
    const Value anyone = random.below(search.population.size());
    return select(random.uniform(search.real) < *locality, neighbour, anyone);
  });
  const auto scalarize = settings.word("decomposition") == "tchebycheff" ? tchebycheff : boundary_intersection;
  search.selector = [subproblems, scalarize](Pool& pool) { return best_for_each(pool, subproblems, scalarize); };
}

}  // namespace

Algorithm moead() {
  return for_several_objectives(
      {.name = "moead",
       .summary = "decomposition into a subproblem for each member, batched",
       .paper = "Zhang and Li (2007)",
       .options = {{.name = "decomposition", .help = "how costs become one number", .words = {"tchebycheff", "pbi"}},
                   {"neighbours", "T, the subproblems that share parents and trials", 20, 2, 1000},
                   {"locality", "the share of parents that are neighbours", 0.9, 0, 1}},
       .most_population = kMostDirections,
       .define = define_moead},
      20);
}

}  // namespace cardumen::algorithms
