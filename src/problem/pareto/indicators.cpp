#include "problem/pareto/indicators.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "problem/pareto/nondominated_sort.hpp"
#include "support/splitmix64.hpp"

namespace cardumen::pareto {
namespace {

bool covers(std::span<const double> a, std::span<const double> b) {
  return std::equal(a.begin(), a.end(), b.begin(), std::less_equal());
}

/// The area that some points dominate in the unit square, as they are added.
class Staircase {
 public:
  void add(double x, double y) {
    auto next = steps_.upper_bound(x);
    double height = std::prev(next)->second;
    if (height <= y) return;
    for (double from = x;; next = steps_.erase(next)) {
      area_ += (next->first - from) * (height - y);
      if (next->second < y) break;
      from = next->first;
      height = next->second;
    }
    steps_[x] = y;
  }

  [[nodiscard]] double area() const { return area_; }

 private:
  std::map<double, double> steps_{{-1, 1}, {1, -1}};
  double area_ = 0;
};

/// In the unit cube. Each point adds its depth in the last objective times what it alone dominates in the others, among
/// those before it (While, Bradstreet and Barone, 2012). Gives up when `steps` has run out.
double volume_of(const Points& points, std::int64_t& steps) {
  constexpr int kStepsPerPoint = 50;
  const int last = points.objectives - 1;
  Staircase staircase;
  Points earlier{last};
  double volume = 0;
  for (const int index : sorted_by(points.column(last))) {
    const std::span<const double> point = points[index].first(static_cast<std::size_t>(last));
    double alone = -staircase.area();
    if (last <= 2) {
      staircase.add(point[0], last == 2 ? point[1] : 0);
      alone += staircase.area();
    } else {
      if ((steps -= std::int64_t{kStepsPerPoint} * (earlier.size() + 1) * last) < 0) return 0;
      Points limited = earlier;
      for (std::size_t k = 0; k < limited.costs.size(); ++k) {
        limited.costs[k] = std::max(limited.costs[k], point[k % point.size()]);
      }
      alone = 1;
      for (const double cost : point) alone *= 1 - cost;
      if (earlier.size() > 0) alone -= volume_of(last > 3 ? front_of(limited) : limited, steps);
      earlier.add(point);
    }
    volume += alone * (1 - points.at(index, last));
  }
  return volume;
}

double estimated_volume(const Points& points, std::int64_t steps) {
  const std::int64_t samples = std::max<std::int64_t>(steps / 4 / points.size(), 1000);
  SplitMix64 generator(0, 0);
  Reals sample(static_cast<std::size_t>(points.objectives));
  double hits = 0;
  for (std::int64_t k = 0; k < samples; ++k) {
    for (double& cost : sample) cost = generator.uniform();
    int point = 0;
    while (point < points.size() && !covers(points[point], sample)) ++point;
    hits += point < points.size() ? 1 : 0;
  }
  return hits / static_cast<double>(samples);
}

}  // namespace

Hypervolume hypervolume(const Points& points, const Reals& reference, std::int64_t most_steps) {
  Points inside{points.objectives};
  for (int k = 0; k < points.size(); ++k) {
    if (std::equal(reference.begin(), reference.end(), points[k].begin(), std::greater())) inside.add(points[k]);
  }
  if (inside.size() == 0) return {0, true};
  if (std::count(inside.costs.begin(), inside.costs.end(), -HUGE_VAL) > 0) return {HUGE_VAL, true};
  const Reals least = inside.least();
  const Points unit = front_of(inside).scaled(least, reference);
  std::int64_t steps = most_steps;
  Hypervolume found{volume_of(unit, steps), true};
  if (steps < 0) found = {estimated_volume(unit, most_steps), false};
  for (std::size_t k = 0; k < least.size() && found.value > 0; ++k) found.value *= reference[k] - least[k];
  return found;
}

double igd(const Points& found, const Points& true_front) {
  double total = 0;
  for (int wanted = 0; wanted < true_front.size(); ++wanted) {
    double nearest = HUGE_VAL;
    for (int point = 0; point < found.size(); ++point) {
      double square = 0;
      for (int k = 0; k < found.objectives; ++k) {
        const double gap = found.at(point, k) - true_front.at(wanted, k);
        square += gap * gap;
      }
      nearest = std::min(nearest, square);
    }
    total += std::sqrt(nearest);
  }
  return total / true_front.size();
}

Reals reference_beyond(const Points& points) {
  const Reals least = points.least();
  Reals reference = points.greatest();
  for (std::size_t k = 0; k < least.size(); ++k) {
    const double margin =
        reference[k] > least[k] ? reference[k] / 10 - least[k] / 10 : std::max(std::abs(least[k]), 1.0) / 10;
    reference[k] = std::min(reference[k] + margin, std::numeric_limits<double>::max());
  }
  return reference;
}

}  // namespace cardumen::pareto
