#include <cmath>

#include "algorithms/multiobjective/variation.hpp"
#include "algorithms/population/prefix_sum.hpp"

namespace cardumen::algorithms {
namespace {

/// The chord between two unit vectors stands for their angle, and needs no host's `acos`.
double chord(double cosine) { return std::sqrt(std::max(2 - 2 * cosine, 0.0)); }

/// For each direction, to the nearest other one.
Reals gaps_between(const Points& directions) {
  Reals gaps;
  for (int own = 0; own < directions.size(); ++own) {
    double nearest = 0;
    for (int other = 0; other < directions.size(); ++other) {
      if (other != own) nearest = std::max(nearest, pareto::dot(directions[own], directions[other]));
    }
    gaps.push_back(chord(nearest));
  }
  return gaps;
}

/// The paper stretches the directions to the members' ranges now and then. Here the costs are scaled instead, as often,
/// so that an objective's unit does not matter. The memory holds the adaptations so far, and the ranges.
Points adapted(const Points& costs, Pool& pool, double adaptations) {
  const Reals least = costs.least();
  const double due = std::floor(pool.progress * adaptations);
  if (pool.memory.empty() || pool.memory[0] < due) {
    pool.memory = costs.subset(pareto::first_indices(pool.members > 0 ? pool.members : costs.size())).greatest();
    for (std::size_t k = 0; k < least.size(); ++k) pool.memory[k] -= least[k];
    pool.memory.insert(pool.memory.begin(), due);
  }
  Reals high = least;
  for (std::size_t k = 0; k < high.size(); ++k) high[k] += pool.memory[k + 1];
  return costs.scaled(least, high);
}

/// The one point of each direction with the least angle-penalised distance.
Indices one_for_each(const Points& unit, double progress, const Points& directions, const Reals& gaps) {
  const Indices niches = pareto::nearest_directions(unit, directions);
  Indices chosen(gaps.size(), -1);
  Reals least(gaps.size(), HUGE_VAL);
  for (int point = 0; point < unit.size(); ++point) {
    const int niche = niches[static_cast<std::size_t>(point)];
    const auto at = static_cast<std::size_t>(niche);
    const double length = std::sqrt(pareto::dot(unit[point], unit[point]));
    const double angle = length > 0 ? chord(pareto::dot(unit[point], directions[niche]) / length) : 0;
    const double distance = length * (1 + unit.objectives * progress * progress * angle / gaps[at]);
    if (distance >= least[at]) continue;
    least[at] = distance;
    chosen[at] = point;
  }
  std::erase(chosen, -1);
  return chosen;
}

/// `adapted`, for a GPU. Returns the least costs, and leaves the ranges in the pool's memory.
Vector adapt_in_parallel(ParallelPool& pool, double adaptations) {
  auto is_member = [&](Value place) { return pool.index_at(place) < pool.members(); };
  const ParallelPool::Range all = pool.add_range();
  const ParallelPool::Range members = pool.add_range(is_member);
  const Parameter times(pool.module, "adaptations", Type::f64, adaptations);
  pool.stages.add("adapt", When::always, [&] {
    const Value due = floor(pool.progress() * *times);
    trace::when((pool.feasible() > 0) & ((!pool.has_memory()) | (pool.memory(0) < due)), [&] {
      const Value count = trace::sum_over(pool.feasible(), [&](Value place) { return is_member(place).to(Type::i32); });
      for (int k = 0; k < pool.objectives; ++k) {
        pool.remember(k + 1, select(count > 0, members.greatest[k], all.greatest[k]) - all.least[k]);
      }
      pool.remember(0, due);
      pool.set_memory_size(Index(pool.objectives + 1));
    });
  });
  return all.least;
}

Chosen one_for_each_in_parallel(ParallelPool& pool, const Points& given, const Reals& given_gaps, double adaptations) {
  const Vector least = adapt_in_parallel(pool, adaptations);
  const ConstantPoints directions(pool.module, "directions", given);
  const Vector gaps = Vector::constant(pool.module, "gaps", Type::f64, given_gaps);
  const Vector niches = pool.vector("niches", Type::i32);
  const Vector distances = pool.vector("distances", Type::f64);
  pool.for_each_feasible("niches", [&](Value place) {
    const Values unit = scaled_point(
        pool, place, [&](Value k) { return least[k]; }, [&](Value k) { return least[k] + pool.memory(k + 1); });
    const Value niche = directions.nearest_to(unit);
    const Value length = sqrt(dot(unit, unit));
    const Value angle = select(length > 0, sqrt(greater(0, 2 - 2 * (dot(unit, directions[niche]) / length))), 0);
    niches.put(place, niche);
    distances.put(place, length * (1 + pool.objectives * pool.progress() * pool.progress() * angle / gaps[niche]));
  });
  const Vector winners = pool.vector("winners", Type::i32);
  pool.stages.add("winners", When::always, given.size(), [&](Value niche) {
    const auto [distance, index] = least_of(
        pool.feasible(), [&](Value place) { return select(niches[place] == niche, distances[place], HUGE_VAL); },
        [&](Value place) { return pool.index_at(place); });
    winners.put(niche, select(distance < HUGE_VAL, index, -1));
  });
  const Parameter count(pool.module, "directions", Type::i32, given.size());
  auto has_winner = [&](Value niche) { return winners[niche] >= 0; };
  const population::PrefixSum won(
      pool.stages, When::always, given.size(), [&] { return *count; }, has_winner);
  const Vector chosen = pool.vector("chosen", Type::i32);
  pool.stages.add("list_winners", When::always, given.size(), [&](Value niche) {
    trace::when(has_winner(niche), [&] { chosen.put(won.before(niche), winners[niche]); });
  });
  return {[=, &pool] { return won.total() + greater(lesser(pool.size(), pool.slots()) - pool.feasible(), 0); },
          [=, &pool](Value slot) {
            const Value infeasible = lesser(pool.feasible() + greater(slot - won.total(), 0), pool.size() - 1);
            return select(slot < won.total(), chosen[slot], pool.index_at(infeasible));
          }};
}

void define_rvea(Search& search, const Settings& settings) {
  breed(search, settings, random_mating(search));
  const Points directions =
      pareto::unit_vectors(pareto::simplex_lattice(search.objectives, search.population.capacity()));
  const Reals gaps = gaps_between(directions);
  const double adaptations = settings.number("adaptations");
  search.selector = {feasible_first([=](const Points& costs, int /*count*/, Pool& pool) {
                       return one_for_each(adapted(costs, pool, adaptations), pool.progress, directions, gaps);
                     }),
                     [=](ParallelPool& pool) { return one_for_each_in_parallel(pool, directions, gaps, adaptations); }};
}

}  // namespace

Algorithm rvea() {
  return for_several_objectives(
      {.name = "rvea",
       .summary = "reference vectors, with a penalty on the angle that grows over the run",
       .paper = "Cheng, Jin, Olhofer and Sendhoff (2016)",
       .options = {{"adaptations", "how often in a run the vectors are fitted to the front", 10, 0, 1e6}},
       .most_population = kMostDirections,
       .define = define_rvea},
      30);
}

}  // namespace cardumen::algorithms
