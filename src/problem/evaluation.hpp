#pragma once

#include "problem/problem.hpp"

namespace cardumen::problem {

/// How far apart, as a share of the larger of 1 and their size, the sides of an equality may be.
constexpr double equality_tolerance(ir::Type real) { return real == ir::Type::f32 ? 1e-5 : 1e-8; }

/// By how much each element of a constraint is broken: 0 where it holds, and NaN where a side is.
trace::Array excess(const Constraint& constraint, const Sides& sides);

/// One element of a constraint at a point.
struct ConstraintState {
  std::string text;
  std::optional<int> element;  // of a constraint between arrays
  double left;
  double right;
  double excess;
  bool is_active;  // it holds, with no room to spare

  [[nodiscard]] bool is_violated() const { return excess != 0; }
};

struct Evaluation {
  double value;
  std::vector<ConstraintState> constraints;
  std::vector<double> values{};  // of every objective

  [[nodiscard]] bool is_feasible() const;
};

/// On the host, with the very bits that every device gives.
Evaluation evaluate(const Problem& problem, const Point& point, ir::Type real);

}  // namespace cardumen::problem
