#include <cmath>

#include "algorithms/several/breeding.hpp"

namespace cardumen::algorithms {
namespace {

/// Every point is held against each, so a larger population has several members in a niche.
constexpr int kMostNiches = 2048;

/// For each axis, the point nearest to it by the achievement function. A cost next to the ideal counts as on it.
Indices extreme_points(const Points& unit) {
  constexpr double kOffAxisWeight = 1e6;
  constexpr double kNextToNothing = 1e-3;
  Indices extremes;
  for (int axis = 0; axis < unit.objectives; ++axis) {
    Reals achievements(static_cast<std::size_t>(unit.size()));
    for (int point = 0; double& achievement : achievements) {
      for (int k = 0; const double cost : unit[point++]) {
        achievement = std::max(achievement, k++ == axis ? cost : cost < kNextToNothing ? 0 : cost * kOffAxisWeight);
      }
    }
    extremes.push_back(
        static_cast<int>(std::min_element(achievements.begin(), achievements.end()) - achievements.begin()));
  }
  return extremes;
}

/// Where the plane through the extreme points meets each axis, by Gauss and Jordan. Nothing if it is degenerate.
std::optional<Reals> intercepts(const Points& extremes) {
  std::vector<Reals> rows;
  for (int k = 0; k < extremes.size(); ++k) rows.emplace_back(extremes[k].begin(), extremes[k].end()).push_back(1);
  for (std::size_t k = 0; k < rows.size(); ++k) {
    if (!(std::abs(rows[k][k]) > 1e-9)) return std::nullopt;
    for (Reals& row : rows) {
      const double factor = &row == &rows[k] ? 0 : row[k] / rows[k][k];
      for (std::size_t j = 0; j < row.size(); ++j) row[j] -= factor * rows[k][j];
    }
  }
  Reals found;
  for (const Reals& row : rows) found.push_back(row[found.size()] / row.back());
  const bool are_sound = std::all_of(found.begin(), found.end(), [](double each) { return each > 1e-6; });
  return are_sound ? std::optional(found) : std::nullopt;
}

/// The extreme points of the last generation compete too, and the unit of their costs is the last one found.
Points normalized(const Points& costs, const pareto::Ranks& ranks, Pool& pool) {
  const Reals ideal = ideal_point(costs, pool);
  const Points front = costs.subset(ranks.front());
  const auto own = pool.memory.begin() + costs.objectives;
  const Reals last_nadir = own == pool.memory.end() ? front.greatest() : Reals(own, own + costs.objectives);
  Points entrants = front;
  if (own != pool.memory.end()) {
    entrants.costs.insert(entrants.costs.begin(), own + costs.objectives, pool.memory.end());
  }

  const Points unit = entrants.scaled(ideal, last_nadir);
  const Indices extremes = extreme_points(unit);
  Reals nadir = front.greatest();
  if (const std::optional<Reals> found = intercepts(unit.subset(extremes))) {
    const Reals worst = costs.greatest();
    for (std::size_t k = 0; k < nadir.size(); ++k) {
      if (last_nadir[k] > ideal[k]) nadir[k] = std::min(worst[k], ideal[k] + (*found)[k] * (last_nadir[k] - ideal[k]));
    }
  }
  pool.memory.resize(ideal.size());
  for (const Reals& kept : {nadir, entrants.subset(extremes).costs}) {
    pool.memory.insert(pool.memory.end(), kept.begin(), kept.end());
  }
  return costs.scaled(ideal, nadir);
}

/// Within a rank, the points go in turn to the directions that have fewest: the nearest first.
Indices niched(const Points& costs, int count, Pool& pool, const Points& directions) {
  const pareto::Ranks ranks(costs);
  const Points unit = normalized(costs, ranks, pool);
  const Indices niches = pareto::nearest_directions(unit, directions);
  Reals distances;
  for (int point = 0; const int niche : niches) {
    const double along = pareto::dot(unit[point], directions[niche]);
    distances.push_back(pareto::dot(unit[point], unit[point]) - along * along);
    ++point;
  }
  Indices crowds(static_cast<std::size_t>(directions.size()));
  Reals turns(distances.size());
  for (const int point : best_by_rank(ranks, distances, costs.size())) {
    const auto at = static_cast<std::size_t>(point);
    turns[at] = crowds[static_cast<std::size_t>(niches[at])]++ + pool.dice.uniform();
  }
  return best_by_rank(ranks, turns, count);
}

void define_nsga3(Search& search, const Settings& settings) {
  breed(search, settings, random_mating(search));
  const Points directions = pareto::unit_vectors(
      pareto::simplex_lattice(search.objectives, std::min(search.population.capacity(), kMostNiches)));
  search.selector = feasible_first(
      [directions](const Points& costs, int count, Pool& pool) { return niched(costs, count, pool, directions); });
}

}  // namespace

Algorithm nsga3() {
  return for_several_objectives({.name = "nsga3",
                                 .summary = "non-dominated sorting, with niches around reference directions",
                                 .paper = "Deb and Jain (2014)",
                                 .define = define_nsga3},
                                30);
}

}  // namespace cardumen::algorithms
