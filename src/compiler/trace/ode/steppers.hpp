#pragma once

#include "compiler/trace/closure.hpp"
#include "compiler/trace/local_vector.hpp"

namespace cardumen::trace {

/// Calls a function of the time and the state, such as the rates. Its last value is 0 where the others are defined, and
/// is added to `fault`.
Values values_at(const Closure& function, Value time, const LocalVector& state, Value& fault);

/// One attempt at a step.
struct OdeStep {
  LocalVector state;
  LocalVector errors;  // estimates
  Value fault;
};

struct ExplicitStep : OdeStep {
  LocalVector slopes;  // at its end
  Value stiffness;     // the step times the largest eigenvalue, roughly; the method is stable up to 3.3

  /// Traces the state at a share of the step, to fourth order.
  std::function<LocalVector(Value share)> between;
};

/// The pair of orders 5 and 4 of Dormand and Prince (1980). The interpolant and the test for stiffness are as in
/// Hairer, Nørsett and Wanner, Solving Ordinary Differential Equations I and II. `weight` scales the states in that
/// test.
ExplicitStep dormand_prince_step(const Closure& rates, Value time, const LocalVector& state, const LocalVector& slopes,
                                 Value span, const Term& weight);

/// Rodas5P (Steinebach, 2023): a stiffly accurate Rosenbrock method of order 5, with the exact Jacobian.
OdeStep rosenbrock_step(const Closure& rates, Value time, const LocalVector& state, Value span);

}  // namespace cardumen::trace
