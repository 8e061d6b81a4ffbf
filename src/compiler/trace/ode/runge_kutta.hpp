#pragma once

#include "compiler/trace/buffer.hpp"

namespace cardumen::trace {

/// A step of the classical Runge-Kutta method, for any kind of state. `times(x, c)` is x c for a plain c, and
/// `moved(y, k, h)` is y + k h.
template <class Time, class State>
State runge_kutta_step(const auto& rates, const auto& times, const auto& moved, const Time& time, const State& state,
                       const Time& span) {
  const Time half = times(span, 0.5);
  const Time middle = time + half;
  const State k1 = rates(time, state);
  const State k2 = rates(middle, moved(state, k1, half));
  const State k3 = rates(middle, moved(state, k2, half));
  const State k4 = rates(time + span, moved(state, k3, span));
  const Time sixth = times(span, 1.0 / 6);
  const Time third = times(span, 1.0 / 3);
  return moved(moved(moved(moved(state, k1, sixth), k2, third), k3, third), k4, sixth);
}

/// state + slopes * span.
Values moved(Values state, const Values& slopes, Value span);

using Rates = std::function<Values(Value time, const Values& state)>;

/// With so many steps from each of the times to the next, the first of which is that of `initial`. The result has a row
/// for each element of the state, and a column for each time.
Array integrate_in_fixed_steps(const Rates& rates, const Values& initial, const Array& times, int steps);

}  // namespace cardumen::trace
