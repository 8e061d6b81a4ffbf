#include <cmath>

#include "algorithms/multiobjective/variation.hpp"

namespace cardumen::algorithms {
namespace {

constexpr double kLeastWeight = 1e-4;
constexpr double kPenalty = 5;

/// A direction for each slot, and the slots nearest to it.
struct Subproblems {
  Subproblems(int objectives, int slots, int neighbours)
      : neighbours(neighbours), weights(pareto::simplex_lattice(objectives, slots)) {
    for (SplitMix64 generator(0, 0); weights.size() < slots;) {
      for (int k = 0; k < objectives; ++k) weights.costs.push_back(generator.uniform());
    }
    weights = pareto::unit_vectors(weights);
    for (int slot = 0; slot < slots; ++slot) {
      Reals farness;
      for (int other = 0; other < slots; ++other) farness.push_back(-pareto::dot(weights[slot], weights[other]));
      const Indices order = pareto::sorted_by(farness);
      nearest.insert(nearest.end(), order.begin(), order.begin() + neighbours);
    }
  }

  int neighbours;
  Points weights;
  Reals nearest;
};

double tchebycheff(std::span<const double> costs, std::span<const double> weights) {
  double worst = 0;
  for (std::size_t k = 0; k < costs.size(); ++k) worst = std::max(worst, costs[k] / std::max(weights[k], kLeastWeight));
  return worst;
}

double boundary_intersection(std::span<const double> costs, std::span<const double> weights) {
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

  Indices chosen = pareto::first_indices(pool.slots);
  for (auto neighbour = subproblems.nearest.begin(); int& best : chosen) {
    auto fitness_of = [&, weights = subproblems.weights[best]](int point) {
      return std::pair{pool.violations[static_cast<std::size_t>(point)], scalarize(unit[point], weights)};
    };
    auto least = fitness_of(best);
    for (int k = 0; k < subproblems.neighbours; ++k) {
      const int trial = pool.members + static_cast<int>(*neighbour++);
      if (trial >= unit.size() || !(fitness_of(trial) < least)) continue;
      least = fitness_of(best = trial);
    }
  }
  return chosen;
}

Value scalarized(const Values& costs, const Values& weights, bool is_tchebycheff) {
  const Value along = dot(costs, weights);
  if (!is_tchebycheff) return along + kPenalty * sqrt(greater(0, dot(costs, costs) - along * along));
  Value worst = along.like(0);
  for (std::size_t k = 0; k < costs.size(); ++k) worst = greater(costs[k] / greater(kLeastWeight, weights[k]), worst);
  return worst;
}

Chosen best_for_each_in_parallel(ParallelPool& pool, const Points& given, const Vector& nearest,
                                 const Parameter& neighbours, bool is_tchebycheff) {
  const Vector is_dominated = pool.vector("is_dominated", Type::i32);
  pool.for_each_feasible("dominance", [&](Value place) {
    is_dominated.put(place, trace::sum_over(lesser(place, pool.feasible()),
                                            [&](Value other) { return covers(pool, other, place).to(Type::i32); }));
  });
  const ParallelPool::Range all = pool.add_range();
  const ParallelPool::Range front =
      pool.add_range([&](Value place) { return (place == 0) | (is_dominated[place] == 0); });
  const ConstantPoints weights(pool.module, "weights", given);
  const Vector chosen = pool.vector("chosen", Type::i32);
  pool.stages.add("best_for_each", When::always, given.size(), [&](Value slot) {
    auto fitness_of = [&](Value index) {
      const Values unit = scaled_point(
          pool, pool.place_of(index), [&](Value k) { return ideal_of(pool, all, k); },
          [&](Value k) { return front.greatest[k] / 2 + all.greatest[k] / 2; });
      return Values{index, scalarized(unit, weights[slot], is_tchebycheff), pool.violation(index)};
    };
    const Value last = pool.size() - 1;
    const Value rivals = select(pool.members() == 0, 0, *neighbours);
    chosen.put(slot, trace::loop(rivals, fitness_of(lesser(slot, last)), [&](Value k, Values best) {
                 const Value trial = pool.members() + nearest[slot * *neighbours + k];
                 const Values own = fitness_of(lesser(trial, last));
                 const Value wins = (trial <= last) & population::is_better({own[1], own[2]}, {best[1], best[2]});
                 for (std::size_t j = 0; j < own.size(); ++j) best[j] = select(wins, own[j], best[j]);
                 return best;
               })[0]);
  });
  pool.stages.add("remember_ideal", When::always, [&] {
    const Value is_feasible = pool.feasible() > 0;
    trace::when((pool.members() > 0) & is_feasible,
                [&] { trace::in_order(pool.objectives, [&](Value k) { pool.remember(k, ideal_of(pool, all, k)); }); });
    trace::when(pool.members() > 0, [&] { pool.set_memory_size(select(is_feasible, Index(pool.objectives), 0)); });
  });
  return {[&pool] { return lesser(pool.size(), pool.slots()); }, [chosen](Value slot) { return chosen[slot]; }};
}

void define_moead(Search& search, const Settings& settings) {
  const int slots = search.population.capacity();
  const Subproblems subproblems(search.objectives, slots,
                                std::min(static_cast<int>(settings.number("neighbours")), slots));
  const Vector nearest = Vector::constant(search.module, "nearest", Type::i32, subproblems.nearest);
  const Parameter neighbours(search.module, "neighbours", Type::i32, subproblems.neighbours);
  const Parameter locality = settings.in(search, "locality");
  breed(search, settings, [&](Value slot, Random& random) {
    const Value neighbour = nearest[slot * *neighbours + random.below(*neighbours)];
    const Value anyone = random.below(search.population.size());
    return select(random.uniform(search.real) < *locality, neighbour, anyone);
  });
  const bool is_tchebycheff = settings.word("decomposition") == "tchebycheff";
  search.selector = {[=](Pool& pool) {
                       return best_for_each(pool, subproblems, is_tchebycheff ? tchebycheff : boundary_intersection);
                     },
                     [=, weights = subproblems.weights](ParallelPool& pool) {
                       return best_for_each_in_parallel(pool, weights, nearest, neighbours, is_tchebycheff);
                     }};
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
