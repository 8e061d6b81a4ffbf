#pragma once

#include "problem/pareto/points.hpp"

namespace cardumen::pareto {

/// At most so many points that are spread evenly where the costs add up to 1 (Das and Dennis, 1998). A lattice that has
/// no inner point gets a second one of half the size (Deb and Jain, 2014).
Points simplex_lattice(int objectives, int most);

/// Each of length 1.
Points unit_vectors(Points points);

/// For each point, the direction at the least angle to it. The directions have length 1.
Indices nearest_directions(const Points& points, const Points& directions);

}  // namespace cardumen::pareto
