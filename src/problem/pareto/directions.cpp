#include "problem/pareto/directions.hpp"

#include <algorithm>
#include <cmath>

namespace cardumen::pareto {
namespace {

/// The finest that gives at most so many points, or 0.
int divisions_within(int objectives, int most) {
  int divisions = 0;
  for (double count = objectives; count <= most; count = count * (objectives + divisions) / (divisions + 1)) {
    ++divisions;
  }
  return divisions;
}

void add_lattice(Points& points, Reals& point, std::size_t objective, int left, int divisions, double size) {
  auto cost_of = [&](int parts) { return size * parts / divisions + (1 - size) / points.objectives; };
  if (objective + 1 == point.size()) {
    point[objective] = cost_of(left);
    return points.add(point);
  }
  for (int parts = 0; parts <= left; ++parts) {
    point[objective] = cost_of(parts);
    add_lattice(points, point, objective + 1, left - parts, divisions, size);
  }
}

}  // namespace

Points simplex_lattice(int objectives, int most) {
  Points points{objectives};
  Reals point(static_cast<std::size_t>(objectives));
  const int outer = std::max(divisions_within(objectives, most), 1);
  add_lattice(points, point, 0, outer, outer, 1);
  if (const int inner = divisions_within(objectives, most - points.size()); inner > 0 && outer < objectives) {
    add_lattice(points, point, 0, inner, inner, 0.5);
  }
  return points.subset(first_indices(std::min(points.size(), most)));
}

Points unit_vectors(Points points) {
  for (int k = 0; k < points.size(); ++k) {
    const double length = std::sqrt(dot(points[k], points[k]));
    const auto first = points.costs.begin() + std::ptrdiff_t{k} * points.objectives;
    std::for_each(first, first + points.objectives, [&](double& cost) { cost /= length > 0 ? length : 1; });
  }
  return points;
}

/// The points lie along the inner loops, so that those run in vectors.
Indices nearest_directions(const Points& points, const Points& directions) {
  const auto count = static_cast<std::size_t>(points.size());
  std::vector<Reals> columns;
  for (int k = 0; k < points.objectives; ++k) columns.push_back(points.column(k));
  Reals lengths(count);
  Reals longest(count, -HUGE_VAL);
  Reals nearest(count);
  for (int direction = 0; direction < directions.size(); ++direction) {
    std::fill(lengths.begin(), lengths.end(), 0);
    for (int k = 0; const Reals& column : columns) {
      const double weight = directions.at(direction, k++);
#pragma omp simd
      for (std::size_t j = 0; j < count; ++j) lengths[j] += weight * column[j];
    }
    for (std::size_t j = 0; j < count; ++j) {
      if (lengths[j] <= longest[j]) continue;
      longest[j] = lengths[j];
      nearest[j] = direction;
    }
  }
  return {nearest.begin(), nearest.end()};
}

}  // namespace cardumen::pareto
