#include <cmath>

#include "algorithms/multiobjective/variation.hpp"

namespace cardumen::algorithms {
namespace {

/// Every point is held against each, so a larger population has several members in a niche.
constexpr int kMostNiches = 2048;

// Of the achievement function.
constexpr double kOffAxisWeight = 1e6;
constexpr double kNextToNothing = 1e-3;

// A plane with less is degenerate.
constexpr double kLeastPivot = 1e-9;
constexpr double kLeastIntercept = 1e-6;

/// For each axis, the point nearest to it by the achievement function. A cost next to the ideal counts as on it.
Indices extreme_points(const Points& unit) {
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
    if (!(std::abs(rows[k][k]) > kLeastPivot)) return std::nullopt;
    for (Reals& row : rows) {
      const double factor = &row == &rows[k] ? 0 : row[k] / rows[k][k];
      for (std::size_t j = 0; j < row.size(); ++j) row[j] -= factor * rows[k][j];
    }
  }
  Reals found;
  for (const Reals& row : rows) found.push_back(row[found.size()] / row.back());
  const bool are_sound = std::all_of(found.begin(), found.end(), [](double each) { return each > kLeastIntercept; });
  return are_sound ? std::optional(found) : std::nullopt;
}

/// The extreme points of the last generation compete too, and the unit of their costs is the last one found.
Points normalized(const Points& costs, const pareto::NonDominatedSort& ranks, Pool& pool) {
  const Reals ideal = ideal_point(costs, pool);
  const Points front = costs.subset(ranks.front());
  const auto own = pool.memory.begin() + costs.objectives;
  const Reals last_nadir = own == pool.memory.end() ? front.greatest() : Reals(own, own + costs.objectives);
  Points candidates = front;
  if (own != pool.memory.end()) {
    candidates.costs.insert(candidates.costs.begin(), own + costs.objectives, pool.memory.end());
  }

  const Points unit = candidates.scaled(ideal, last_nadir);
  const Indices extremes = extreme_points(unit);
  Reals nadir = front.greatest();
  if (const std::optional<Reals> found = intercepts(unit.subset(extremes))) {
    const Reals worst = costs.greatest();
    for (std::size_t k = 0; k < nadir.size(); ++k) {
      if (last_nadir[k] > ideal[k]) nadir[k] = std::min(worst[k], ideal[k] + (*found)[k] * (last_nadir[k] - ideal[k]));
    }
  }
  pool.memory.resize(ideal.size());
  for (const Reals& kept : {nadir, candidates.subset(extremes).costs}) {
    pool.memory.insert(pool.memory.end(), kept.begin(), kept.end());
  }
  return costs.scaled(ideal, nadir);
}

/// Within a rank, the points go in turn to the directions that have fewest: the nearest first.
Indices niched(const Points& costs, int count, Pool& pool, const Points& directions) {
  const pareto::NonDominatedSort ranks(costs);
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
  for (const int point : ranks.orders[0]) turns[static_cast<std::size_t>(point)] = pool.generator.uniform();
  for (const int point : best_by_rank(ranks, distances, costs.size())) {
    const auto at = static_cast<std::size_t>(point);
    turns[at] += crowds[static_cast<std::size_t>(niches[at])]++;
  }
  return best_by_rank(ranks, turns, count);
}

/// `normalized`, for a GPU. It leaves the ideal point and the nadir at the start of the pool's memory.
class ParallelNormalization {
 public:
  ParallelNormalization(ParallelPool& pool, const Vector& ranks)
      : pool_(pool),
        m_(pool.objectives),
        all_(pool.add_range()),
        front_(pool.add_range([&](Value place) { return ranks[place] == 0; })),
        extremes_(pool.module, "extremes", Type::f64, std::int64_t{m_} * m_) {
    pool.stages.add("extremes", When::always, m_,
                    [&](Value axis) { trace::when(pool.feasible() > 0, [&] { find_extreme(axis, ranks); }); });
    pool.stages.add("normalize", When::always, [&] { trace::when(pool.feasible() > 0, [&] { remember(); }); });
  }

 private:
  [[nodiscard]] Value ideal(Value k) const { return ideal_of(pool_, all_, k); }
  [[nodiscard]] Value last_nadir(Value k) const {
    return select(pool_.has_memory(), pool_.memory(m_ + k), front_.greatest[k]);
  }
  [[nodiscard]] Value unit(Value cost, Value k) const { return ParallelPool::scaled(cost, ideal(k), last_nadir(k)); }

  /// The configurations are the extreme points of the last generation, and then the places.
  void find_extreme(Value axis, const Vector& ranks) const {
    auto cost_of = [&](Value candidate, Value k) {
      return select(candidate < m_, pool_.memory((2 + lesser(candidate, m_ - 1)) * m_ + k),
                    pool_.cost(greater(candidate - m_, 0), k));
    };
    const Value best =
        least_of(m_ + pool_.feasible(), [&](Value candidate) {
          const Value achievement = trace::loop(m_, trace::constant(Type::f64, 0), [&](Value k, Value most) {
            const Value cost = unit(cost_of(candidate, k), k);
            return greater(select(k == axis, cost, select(cost < kNextToNothing, 0, cost * kOffAxisWeight)), most);
          });
          const Value enters = select(candidate < m_, pool_.has_memory(), ranks[greater(candidate - m_, 0)] == 0);
          return select(enters, achievement, HUGE_VAL);
        }).second;
    trace::in_order(m_, [&](Value k) { extremes_.put(axis * m_ + k, cost_of(best, k)); });
  }

  /// Leaves the intercepts in `found`, and returns whether they are sound.
  [[nodiscard]] Value find_intercepts(const Vector& found) const {
    const int width = m_ + 1;
    const Vector rows = Vector::local("plane", Type::f64, m_ * width);
    trace::in_order(m_, [&](Value i) {
      trace::in_order(m_, [&](Value k) { rows.put(i * width + k, unit(extremes_[i * m_ + k], k)); });
      rows.put(i * width + m_, trace::constant(Type::f64, 1));
    });
    const Value has_pivots = trace::loop(m_, trace::constant(Type::boolean, 1), [&](Value k, Value so_far) {
      const Value is_sound = abs(rows[k * width + k]) > kLeastPivot;
      trace::in_order(m_, [&](Value i) {
        const Value factor = select(i == k, 0, rows[i * width + k] / rows[k * width + k]);
        trace::in_order(width,
                        [&](Value j) { rows.put(i * width + j, rows[i * width + j] - factor * rows[k * width + j]); });
      });
      return so_far & is_sound;
    });
    return trace::loop(m_, has_pivots, [&](Value k, Value so_far) {
      found.put(k, rows[k * width + k] / rows[k * width + m_]);
      return so_far & (found[k] > kLeastIntercept);
    });
  }

  void remember() const {
    const Vector found = Vector::local("intercepts", Type::f64, m_);
    const Value is_sound = find_intercepts(found);
    trace::in_order(m_, [&](Value k) {
      const Value low = ideal(k);
      const Value high = last_nadir(k);
      const Value on_plane = lesser(low + found[k] * (high - low), all_.greatest[k]);
      pool_.remember(k, low);
      pool_.remember(m_ + k, select(is_sound & (high > low), on_plane, front_.greatest[k]));
    });
    trace::in_order(m_ * m_, [&](Value k) { pool_.remember(2 * m_ + k, extremes_[k]); });
    pool_.set_memory_size(Index(m_ * (m_ + 2)));
  }

  const ParallelPool& pool_;
  int m_;
  ParallelPool::Range all_;
  ParallelPool::Range front_;
  Vector extremes_;
};

Chosen niched_in_parallel(ParallelPool& pool, const Points& given) {
  const Vector ranks = add_ranks(pool);
  const ParallelNormalization normalization(pool, ranks);
  const ConstantPoints directions(pool.module, "directions", given);
  const Vector niches = pool.vector("niches", Type::i32);
  const Vector distances = pool.vector("distances", Type::f64);
  pool.for_each_feasible("niches", [&](Value place) {
    const Values unit = scaled_point(
        pool, place, [&](Value k) { return pool.memory(k); },
        [&](Value k) { return pool.memory(pool.objectives + k); });
    const Value niche = directions.nearest_to(unit);
    const Value along = dot(unit, directions[niche]);
    niches.put(place, niche);
    distances.put(place, dot(unit, unit) - along * along);
  });
  const population::Ranking by_niche = add_sort(pool, [&](Value place) {
    return Values{niches[place], ranks[place], distances[place]};
  });
  auto niche_at = [&](Value position) { return niches[pool.place_of(by_niche[position])]; };
  const Vector starts = pool.vector("niche_starts", Type::i32);
  pool.for_each_feasible("find_niches", [&](Value position) {
    trace::when((position == 0) | (niche_at(greater(position - 1, 0)) != niche_at(position)),
                [&] { starts.put(niche_at(position), position); });
  });
  const Vector turns = pool.vector("turns", Type::f64);
  pool.for_each_feasible("turns", [&](Value position) {
    const Value place = pool.place_of(by_niche[position]);
    turns.put(place, pool.uniform(place) + (position - starts[niches[place]]).to(Type::f64));
  });
  return best_by_rank(pool, ranks, [&](Value place) { return turns[place]; });
}

void define_nsga3(Search& search, const Settings& settings) {
  breed(search, settings, random_mating(search));
  const Points directions = pareto::unit_vectors(
      pareto::simplex_lattice(search.objectives, std::min(search.population.capacity(), kMostNiches)));
  search.selector = {feasible_first([=](const Points& costs, int count, Pool& pool) {
                       return niched(costs, count, pool, directions);
                     }),
                     [=](ParallelPool& pool) { return niched_in_parallel(pool, directions); }};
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
