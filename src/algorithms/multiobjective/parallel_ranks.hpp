#pragma once

#include "algorithms/algorithm.hpp"
#include "algorithms/population/parallel_pool.hpp"

/// The stages that the selectors for a GPU share. Each gives what its namesake on the host does, for the feasible
/// points of a pool, by their places.
namespace cardumen::algorithms {

using population::Chosen;
using population::ParallelPool;
using ByPlace = std::function<Value(Value place)>;

/// Whether a point dominates one in a later place.
Value covers(const ParallelPool& pool, Value place, Value later);

/// Non-dominated sorting, in linear memory and with each pair compared about once. A block of places is settled by
/// one group of threads, and then raises the ranks of all later places.
Vector add_ranks(ParallelPool& pool);

struct Crowding {
  Crowding(ParallelPool& pool, const Vector& ranks);

  /// The places by rank, and within a front in their own order.
  [[nodiscard]] Value by_rank(Value position) const { return order[position] / objectives; }

  int objectives;
  population::Ranking order;  // of the pairs of a place and an objective
  Vector starts;              // the position of each front in `by_rank`
  Vector ends;
  Vector distances;
};

/// Sorts the pool's indices by some keys of the feasible points. The others follow by their violation.
population::Ranking add_sort(ParallelPool& pool, const std::function<Values(Value place)>& keys);

Chosen best_by_rank(ParallelPool& pool, const Vector& ranks, const ByPlace& tie_breaker);

/// The least of some values, which are not NaN, and the least `name_of` those that have it.
std::pair<Value, Value> least_of(Value count, const trace::Term& value, const trace::Term& name_of = std::identity());

/// Some points of the host's, as a constant.
class ConstantPoints {
 public:
  ConstantPoints(ir::Module& module, const std::string& name, const pareto::Points& points)
      : objectives_(points.objectives),
        costs_(Vector::constant(module, name, Type::f64, points.costs)),
        size_(module, name + "_count", Type::i32, points.size()) {}

  Values operator[](Value point) const;

  /// As `pareto::nearest_directions`.
  [[nodiscard]] Value nearest_to(const Values& point) const;

 private:
  int objectives_;
  Vector costs_;
  Parameter size_;
};

Value dot(const Values& a, const Values& b);

/// A point's costs, with `low` at 0 and `high` at 1.
Values scaled_point(const ParallelPool& pool, Value place, const trace::Term& low, const trace::Term& high);

/// As `ideal_point`, for one objective. It leaves the memory as it is.
Value ideal_of(const ParallelPool& pool, const ParallelPool::Range& range, Value objective);

}  // namespace cardumen::algorithms
