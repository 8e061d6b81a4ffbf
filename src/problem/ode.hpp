#pragma once

#include "problem/formula/binder.hpp"

namespace cardumen::problem {

/// Ordinary differential equations, whose states become arrays with an element for each observation time.
struct OdeSpec {
  struct State {
    SourceText name;
    SourceText initial;
    SourceText rate;
  };

  SourceText times;
  std::optional<SourceText> start{};  // the first of the times unless given
  int steps = 10;                     // from one time to the next
  std::vector<State> states{};
};

/// The rates of the states. Its inputs are the problem's variables, then the time, then the states.
struct Rates {
  std::shared_ptr<const Graph> graph;
  TermIds outputs;
};

/// Classical Runge-Kutta with fixed steps. `times` is a constant, and begins with the time of `initial`.
/// Returns an array with a row for each state and a column for each of the times.
TermId integrate(Graph& graph, const Rates& rates, const TermIds& variables, const TermIds& initial, TermId times,
                 int steps);

}  // namespace cardumen::problem
