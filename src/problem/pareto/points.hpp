#pragma once

#include <span>
#include <vector>

/// Sets of points with several costs each, on the host. Only correctly rounded arithmetic is used, so that a search
/// which depends on these has the same bits everywhere. A cost may be infinite, and never NaN.
namespace cardumen::pareto {

constexpr int kMostObjectives = 16;

/// The limit of a scaled cost.
constexpr double kFarthest = 1e6;

using Reals = std::vector<double>;
using Indices = std::vector<int>;

struct Points {
  int objectives;
  Reals costs{};  // one point after another

  [[nodiscard]] int size() const { return static_cast<int>(costs.size()) / objectives; }
  [[nodiscard]] std::span<const double> operator[](int point) const {
    return std::span(costs).subspan(static_cast<std::size_t>(point) * static_cast<std::size_t>(objectives),
                                    static_cast<std::size_t>(objectives));
  }
  [[nodiscard]] double at(int point, int objective) const {
    return (*this)[point][static_cast<std::size_t>(objective)];
  }

  void add(std::span<const double> point) { costs.insert(costs.end(), point.begin(), point.end()); }
  [[nodiscard]] Points subset(const Indices& chosen) const;
  [[nodiscard]] Reals column(int objective) const;

  /// Of the finite costs in each objective; 0 where there are none.
  [[nodiscard]] Reals least() const;
  [[nodiscard]] Reals greatest() const;

  /// With `low` at 0 and `high` at 1, and all finite. Where the two are equal, the unit is 1.
  [[nodiscard]] Points scaled(const Reals& low, const Reals& high) const;
};

Indices first_indices(int count);

/// The indices in `order`, sorted by their values. Equal ones stay as they were.
Indices sorted_by(const Reals& values, Indices order);

inline Indices sorted_by(const Reals& values) {
  return sorted_by(values, first_indices(static_cast<int>(values.size())));
}

double dot(std::span<const double> a, std::span<const double> b);

}  // namespace cardumen::pareto
