#include "problem/pareto/points.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>

namespace cardumen::pareto {
namespace {

Reals extremes(const Points& points, double sign) {
  Reals found(static_cast<std::size_t>(points.objectives), HUGE_VAL);
  for (int point = 0; point < points.size(); ++point) {
    for (auto best = found.begin(); const double cost : points[point]) {
      if (std::isfinite(cost)) *best = std::min(*best, sign * cost);
      ++best;
    }
  }
  for (double& best : found) best = std::isfinite(best) ? sign * best + 0.0 : 0;  // never -0
  return found;
}

/// The upper half of a double, as a number that grows with it.
std::uint32_t rough_key(double value) {
  const auto high = static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(value + 0.0) >> 32U);
  return (high >> 31U) != 0 ? ~high : high | 0x8000'0000U;
}

}  // namespace

Points Points::subset(const Indices& chosen) const {
  Points some{objectives};
  some.costs.reserve(chosen.size() * static_cast<std::size_t>(objectives));
  for (const int point : chosen) {
    for (const double cost : (*this)[point]) some.costs.push_back(cost);
  }
  return some;
}

Reals Points::column(int objective) const {
  Reals values(static_cast<std::size_t>(size()));
  for (int point = 0; double& value : values) value = at(point++, objective);
  return values;
}

Reals Points::least() const { return extremes(*this, 1); }

Reals Points::greatest() const { return extremes(*this, -1); }

Points Points::scaled(const Reals& low, const Reals& high) const {
  Points all = *this;
  for (std::size_t k = 0; k < low.size(); ++k) {
    const double half_range = high[k] / 2 > low[k] / 2 ? high[k] / 2 - low[k] / 2 : 0.5;
    for (std::size_t place = k; place < costs.size(); place += low.size()) {
      all.costs[place] = std::min(std::max(-kFarthest, (costs[place] / 2 - low[k] / 2) / half_range), kFarthest);
    }
  }
  return all;
}

Indices first_indices(int count) {
  Indices all(static_cast<std::size_t>(count));
  std::iota(all.begin(), all.end(), 0);
  return all;
}

/// A radix sort, which has no branches to mispredict, leaves only the values that agree to six digits.
Indices sorted_by(const Reals& values, Indices order) {
  constexpr unsigned kBits = 8;
  std::vector<std::uint64_t> entries;
  entries.reserve(order.size());
  for (const int index : order) {
    entries.push_back(std::uint64_t{rough_key(values[static_cast<std::size_t>(index)])} << 32U |
                      static_cast<unsigned>(index));
  }
  std::vector<std::uint64_t> moved(entries.size());
  for (unsigned shift = 32; shift < 64; shift += kBits) {
    std::array<std::uint32_t, 1U << kBits> places{};
    for (const std::uint64_t entry : entries) ++places[entry >> shift & 0xFFU];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
    for (const std::uint64_t entry : entries) moved[places[entry >> shift & 0xFFU]++] = entry;
    entries.swap(moved);
  }
  auto is_less = [&](int a, int b) {
    return values[static_cast<std::size_t>(a)] < values[static_cast<std::size_t>(b)];
  };
  for (auto first = order.begin(), end = first; const std::uint64_t& entry : entries) {
    *end++ = static_cast<int>(entry & 0xFFFF'FFFFU);
    if (end != order.end() && (&entry)[1] >> 32U == entry >> 32U) continue;
    if (!std::is_sorted(first, end, is_less)) std::stable_sort(first, end, is_less);
    first = end;
  }
  return order;
}

double dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace cardumen::pareto
