#pragma once

#include "problem/formula/graph.hpp"
#include "problem/ode/ode_spec.hpp"

namespace cardumen::problem {

/// Integrates each experiment. Its operands are terms of the problem's graph: the variables, and then arrays with a row
/// for each experiment.
struct Experiments {
  struct Schedule {
    ScheduleKind kind;
    std::size_t state;  // an input is a state too, which jumps at its times; a linear one's slope is the next
    bool is_operand;    // otherwise `times` and `values` are terms of `graph`
    std::size_t times;  // sorted; those that only fill a row are infinite
    std::size_t values;
  };

  /// Its inputs are the variables, the number of the experiment, the time, and the states.
  std::shared_ptr<const Graph> graph;
  TermIds rates{};
  std::size_t variables;
  std::size_t states = 0;
  std::size_t times = 0;               // an operand, whose rows begin with the start
  std::vector<std::size_t> initial{};  // an operand for each of `rates`
  std::vector<Schedule> schedules{};
  std::optional<int> steps;
  trace::OdeOptions options;

  /// Returns a row for each of `rates`, in which the paths of the experiments follow one another.
  trace::Array operator()(const std::vector<trace::Array>& operands, ir::Type real) const;
};

}  // namespace cardumen::problem
