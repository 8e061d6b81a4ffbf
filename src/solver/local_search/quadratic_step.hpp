#pragma once

#include "solver/local_search/vectors.hpp"

namespace cardumen::solver {

/// value + slopes · step <= 0, or == 0.
struct LinearConstraint {
  Reals slopes;
  double value = 0;
  bool is_equality = false;
};

struct QuadraticStep {
  Reals step;
  Reals multipliers;
  bool is_consistent;  // otherwise no step meets all the limits, and this one comes nearest
};

/// Minimises gradient · step + |step|² / 2 within the limits, by an active-set method on the multipliers
/// (Lawson and Hanson, 1974) that starts from `guess`.
QuadraticStep quadratic_step(const Reals& gradient, const std::vector<LinearConstraint>& limits, const Reals& guess);

}  // namespace cardumen::solver
