#pragma once

#include "compiler/trace/ode/ode.hpp"
#include "problem/formula/syntax.hpp"

namespace cardumen::problem {

enum class ScheduleKind : std::uint8_t { doses, steps, linear };

/// Ordinary differential equations, whose states become arrays with an element for each observation time.
struct OdeSpec {
  struct State {
    SourceText name;
    SourceText initial;
    SourceText rate;
  };

  /// Values at times: the doses of a state, or an input of the rates.
  struct Schedule {
    ScheduleKind kind;
    SourceText name;
    SourceText values;
    std::optional<SourceText> at{};  // with none, there is a value for each observation
  };

  SourceText times;
  std::optional<SourceText> start{};        // the first of the times unless given
  std::optional<SourceText> experiments{};  // the name of a column
  std::optional<int> steps{};               // from one time to the next, in place of error control
  trace::OdeOptions options{};
  std::vector<State> states{};
  std::vector<Schedule> schedules{};
};

}  // namespace cardumen::problem
