#include <cmath>

#include "algorithms/several/breeding.hpp"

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
    const Points members = costs.subset(pareto::first_indices(std::clamp(pool.members, 1, costs.size())));
    pool.memory = (pool.members > 0 ? members : costs).greatest();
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

void define_rvea(Search& search, const Settings& settings) {
  breed(search, settings, random_mating(search));
  const Points directions =
      pareto::unit_vectors(pareto::simplex_lattice(search.objectives, search.population.capacity()));
  search.selector =
      feasible_first([directions, gaps = gaps_between(directions), adaptations = settings.number("adaptations")](
                         const Points& costs, int /*count*/, Pool& pool) {
        return one_for_each(adapted(costs, pool, adaptations), pool.progress, directions, gaps);
      });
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
