#pragma once

#include <cstdint>

#include "problem/pareto/points.hpp"

namespace cardumen::pareto {

struct Hypervolume {
  double value;
  bool is_exact;
};

/// The volume that the points dominate below the reference. It is exact for up to three objectives, and for more while
/// that takes no more than about `most_steps`. Otherwise it is estimated from random points in as many steps.
Hypervolume hypervolume(const Points& points, const Reals& reference, std::int64_t most_steps = 200'000'000);

/// The inverted generational distance: the mean distance from a point of the true front to the nearest one found.
double igd(const Points& found, const Points& true_front);

/// A tenth of the range beyond the worst of the points, in each objective.
Reals reference_beyond(const Points& points);

}  // namespace cardumen::pareto
