#include "problem/ode/experiments.hpp"

#include "compiler/trace/array_functions.hpp"
#include "compiler/trace/sorting.hpp"

namespace cardumen::problem {
namespace {

using trace::Array;
using trace::Value;
using trace::Values;

struct TimedValues {
  const Experiments::Schedule& schedule;
  Array times;
  Array values;

  /// Sets an input to what it is just after a time.
  void set_input(Value time, Values& state) const {
    const Value count = count_up_to(times, time);
    const Value last = greater(count - 1, 0);
    const Value next = lesser(count, times.size() - 1);
    if (schedule.kind == ScheduleKind::steps) {
      state[schedule.state] = select(count > 0, values[last], 0);
      return;
    }
    const Value is_between = (next != last) & (times[next] < HUGE_VAL);
    const Value slope = select(is_between, (values[next] - values[last]) / (times[next] - times[last]), 0);
    state[schedule.state] = fma(slope, time - times[last], values[last]);
    state[schedule.state + 1] = slope;
  }

  void apply(Value time, Values& state) const {
    if (schedule.kind != ScheduleKind::doses) return set_input(time, state);
    const Value count = count_up_to(times, time);
    state[schedule.state] = loop(count, Values{state[schedule.state]}, [&](Value k, const Values& sum) {
      const Value is_due = times[count - 1 - k] == time;
      return Values{sum[0] + select(is_due, values[count - 1 - k], 0), !is_due};
    })[0];
  }
};

Array path_of(const Experiments& all, const std::vector<Array>& operands, Value experiment, ir::Type real) {
  auto traced = [&](const TermIds& outputs, Value time, const Values& state) {
    std::vector<Array> inputs(operands.begin(), operands.begin() + static_cast<std::ptrdiff_t>(all.variables));
    inputs.insert(inputs.end(), {experiment.to(real), time});
    inputs.insert(inputs.end(), state.begin(), state.end());
    return all.graph->attach(trace::builder().module(), real, outputs)(inputs);
  };
  auto own = [&](std::size_t operand) { return subscript(operands[operand], {Array(experiment)}); };
  auto rates = [&](Value time, const Values& state) {
    Values slopes(state.size(), time.like(0));
    for (std::size_t k = 0; const Array& rate : traced(all.rates, time, state)) slopes[k++] = rate[0];
    for (const Experiments::Schedule& each : all.schedules) {
      if (each.kind == ScheduleKind::linear) slopes[each.state] = state[each.state + 1];
    }
    return slopes;
  };
  trace::OdeSystem system{rates, Values(all.states, trace::constant(real, 0)), own(all.times)};
  for (std::size_t k = 0; k < all.initial.size(); ++k) system.initial[k] = own(all.initial[k])[0];

  std::vector<TimedValues> schedules;
  for (const Experiments::Schedule& each : all.schedules) {
    const std::vector<Array> found = each.is_operand ? std::vector{own(each.times), own(each.values)}
                                                     : traced({each.times, each.values}, system.times[0], {});
    schedules.push_back({each, found[0], found[1]});
    system.breaks.push_back(schedules.back().times);
    if (each.kind != ScheduleKind::doses) schedules.back().set_input(system.times[0], system.initial);
  }
  system.jump = [&](Value time, Values state) {
    for (const TimedValues& each : schedules) each.apply(time, state);
    return state;
  };
  trace::OdeOptions options = all.options;
  if (options.atol.size() > 1) options.atol.resize(all.states);
  return subscript(integrate(system, all.steps, options), {trace::Slice{.stop = static_cast<int>(all.rates.size())}});
}

}  // namespace

Array Experiments::operator()(const std::vector<Array>& operands, ir::Type real) const {
  const int count = operands[times].shape()[0];
  const int length = operands[times].shape()[1];
  if (count == 1) return path_of(*this, operands, trace::Index(0), real);
  const trace::Shape shape{static_cast<int>(rates.size()), count * length};
  const auto paths = trace::Vector::local("paths", real, static_cast<int>(trace::size_of(shape)));
  trace::in_order(count, [&](Value experiment) {
    const Array path = path_of(*this, operands, experiment, real);
    trace::in_order(length, [&](Value column) {
      for (int row = 0; row < shape[0]; ++row) {
        paths.put(experiment * length + column + row * shape[1], path.at({trace::Index(row), column}));
      }
    });
  });
  return reshape(paths.all(), shape);
}

}  // namespace cardumen::problem
