#pragma once

#include "compiler/trace/closure.hpp"

namespace cardumen::trace {

/// How rates depend on the time. Error control cannot see a pulse that falls between the stages of a step.
struct Switches {
  Values times;         // at which a comparison such as `t < 5` changes; they may be NaN or infinite
  int least_steps = 0;  // for each interval between observations, against the pulses that `times` does not show
};

/// The parameters of `rates` are the time and the states. Any state serves as `state`.
Switches find_switches(const Closure& rates, const Values& state);

}  // namespace cardumen::trace
