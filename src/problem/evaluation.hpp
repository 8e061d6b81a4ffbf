#pragma once

#include "problem/problem.hpp"

namespace cardumen::problem {

/// How far apart the sides of an equality may be, as a share of their size or of their scale. A search keeps well
/// inside what is accepted, so that its answer still holds when it is printed, or computed in another order.
enum class Strictness : std::uint8_t { search, accepted };
constexpr double equality_tolerance(ir::Type real, Strictness strictness = Strictness::search) {
  if (strictness == Strictness::search) return real == ir::Type::f32 ? 3e-6 : 1e-9;
  return real == ir::Type::f32 ? 1e-5 : 1e-8;
}

/// For each element, if the constraint is an equality.
trace::Array tolerance_of(const Sides& sides, Strictness strictness);
/// By how much each element of a constraint is broken: 0 where it holds, and NaN where a side is.
trace::Array excess(const Constraint& constraint, const Sides& sides, Strictness strictness = Strictness::search);

/// One element of a constraint at a point.
struct ConstraintState {
  std::string text;
  std::optional<int> element;  // of a constraint between arrays
  double left;
  double right;
  double excess;
  bool is_active;  // it holds, with no room to spare
  double tolerance = 0;

  [[nodiscard]] bool is_violated() const { return excess != 0; }
};

struct Evaluation {
  double value;
  std::vector<ConstraintState> constraints;
  std::vector<double> values{};  // of every objective

  [[nodiscard]] bool is_feasible() const;
};

/// On the host, with the very bits that every device gives.
Evaluation evaluate(const Problem& problem, const Point& point, ir::Type real,
                    Strictness strictness = Strictness::accepted);

}  // namespace cardumen::problem
