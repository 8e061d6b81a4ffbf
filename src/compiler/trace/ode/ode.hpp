#pragma once

#include <cmath>

#include "compiler/trace/ode/runge_kutta.hpp"

namespace cardumen::trace {

enum class OdeMethod : std::uint8_t {
  automatic,  // each candidate goes on with the second once the first finds it stiff
  dormand_prince,
  rosenbrock,
};

struct OdeOptions {
  static constexpr int kMostStates = 200;
  static constexpr double kUsualTolerance = 1e-8;
  static constexpr int kUsualSteps = 20'000;

  OdeMethod method = OdeMethod::automatic;
  double rtol = kUsualTolerance;
  std::vector<double> atol{};  // one for all states, or one for each. With none, it follows each state's own size
  double max_step = HUGE_VAL;
  std::optional<double> first_step{};
  std::optional<int> max_steps{};
};

/// The times all rise or all fall, and the first is that of `initial`.
struct OdeSystem {
  Rates rates;  // may give one more value, a fault: not 0 where the others are undefined
  Values initial;
  Array times;

  /// Sorted times that no step passes; they count only if `times` rise. One of those that equals a break is recorded
  /// before the jump.
  std::vector<Array> breaks{};
  Rates jump{};  // the state after each break, if it is not the one before

  /// The integration ends where one of these values passes 0: upward, downward or either, as the sign of its direction
  /// says. A fault follows them.
  Rates events{};
  std::vector<double> directions{};

  Value is_wanted = constant(Type::boolean, 1);  // where it is not, no step is made
};

struct OdeSolution {
  Vector path;    // a row for each state and a column for each time; NaN after a failure, and constant after an event
  Value success;  // it reached the last time or an event
  Value fault;    // of the rates or the events, in its last attempt at a step
  Value steps;    // attempts
  Value event;    // the number of the one that ended it, or -1
  Value time;     // of that event
};

/// With error control. Throws InputError for options that make no sense.
OdeSolution integrate(const OdeSystem& system, const OdeOptions& options);

/// The path as an array, by `steps` fixed steps for each interval if that is given, and otherwise with error control.
Array integrate(const OdeSystem& system, std::optional<int> steps, const OdeOptions& options);

}  // namespace cardumen::trace
