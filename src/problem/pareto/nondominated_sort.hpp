#pragma once

#include "problem/pareto/points.hpp"

namespace cardumen::pareto {

/// Non-dominated sorting, in linear memory and n log^(objectives - 1) n time (Jensen, 2003).
/// Of equal points, each dominates those after it, so a front holds no duplicates.
struct NonDominatedSort {
  explicit NonDominatedSort(const Points& points);

  /// Those of one rank, in the order of their first objective.
  [[nodiscard]] Indices front(int rank = 0) const;

  /// The rank of the point in this place, counted from 1, were they sorted by rank.
  [[nodiscard]] int rank_at(int place) const;

  /// For each point, the size of the box between its neighbours in its own front (Deb et al., 2002). It is finite: the
  /// ends of a front have more than any other point.
  [[nodiscard]] Reals crowding_distances(const Points& points) const;

  Indices of;                   // 0 for a point that no other dominates
  std::vector<Indices> orders;  // by each objective
};

/// The points of rank 0.
Points front_of(const Points& points);

}  // namespace cardumen::pareto
