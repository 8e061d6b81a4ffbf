#pragma once

#include "problem/problem.hpp"
#include "support/serializer.hpp"

namespace cardumen::problem {

/// What some probes show of the constraints: the size of each residual, its slopes, and whether it is linear. A
/// residual is the left side less the right, for one element of a constraint. This steers repairs, and gives the
/// equalities of a black box their tolerances, so that neither depends on units. Whether a point is feasible is still
/// seen by evaluating it.
struct Calibration {
  /// Random points. The probes are a base, these, one near the origin, and perhaps one along each axis from the base.
  static constexpr int kSamples = 6;
  static constexpr int kLeastProbes = kSamples + 2;

  /// For the first time, the steps along the axes are long, which finds a linear residual's slopes to full precision.
  /// Later they are short beside the base.
  [[nodiscard]] pareto::Points probes(const Problem& problem, const pareto::Points& base_and_samples,
                                      bool with_axes) const;
  /// Linear residuals keep the slopes that they have.
  void update(const pareto::Points& probes, const pareto::Points& residuals, ir::Type real);
  /// Whether an equality's scale at this point comes from slopes that were measured at far larger values.
  [[nodiscard]] bool is_stale_at(std::span<const double> point, const std::vector<bool>& are_equalities) const;

  [[nodiscard]] bool empty() const { return typical.empty(); }
  [[nodiscard]] std::span<const double> slopes_of(std::size_t residual) const {
    return std::span(slopes).subspan(residual * anchor.size(), anchor.size());
  }
  void serialize(const Serializer& serializer);

  pareto::Reals typical;  // the median size of each residual
  pareto::Reals slopes;   // a row for each residual, unless there were no probes along the axes
  std::vector<char> is_linear;
  pareto::Reals anchor;  // the probe near the origin, where a linear residual's constant is not lost in rounding
  pareto::Reals at_anchor;
  pareto::Reals reach;  // the largest size of each variable at which the slopes were measured
};

/// A value that is smaller than this share of its range counts as this large, where its size sets a tolerance.
constexpr double kLeastShareOfRange = 1e-9;

}  // namespace cardumen::problem
