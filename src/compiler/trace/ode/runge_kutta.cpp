#include "compiler/trace/ode/runge_kutta.hpp"

namespace cardumen::trace {

Values moved(Values state, const Values& slopes, Value span) {
  for (std::size_t k = 0; k < state.size() && span.known() != 0; ++k) {
    if (slopes[k].known() == 0) continue;
    state[k] = state[k].known() == 0 ? slopes[k] * span : fma(slopes[k], span, state[k]);
  }
  return state;
}

Array integrate_in_fixed_steps(const Rates& rates, const Values& initial, const Array& times, int steps) {
  const Shape shape{static_cast<int>(initial.size()), times.size()};
  const Vector path = Vector::local("path", initial[0].type(), static_cast<int>(size_of(shape)));
  auto record = [&](Index column, const Values& state) {
    for (std::size_t k = 0; k < state.size(); ++k) path.put(column + static_cast<int>(k) * times.size(), state[k]);
  };
  record(0, initial);
  loop(times.size() - 1, initial, [&](Value interval, const Values& before) {
    const Value start = times[interval];
    const Value span = (times[interval + 1] - start) / steps;
    Values after = loop(steps, before, [&](Value step, const Values& state) {
      return runge_kutta_step(rates, std::multiplies(), moved, fma(step.to(span.type()), span, start), state, span);
    });
    record(interval + 1, after);
    return after;
  });
  return reshape(path.all(), shape);
}

}  // namespace cardumen::trace
