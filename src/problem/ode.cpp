#include "problem/ode.hpp"

#include "compiler/trace/ode.hpp"

namespace cardumen::problem {
namespace {

using trace::Array;
using trace::Value;
using trace::Values;

}  // namespace

TermId integrate(Graph& graph, const Rates& rates, const TermIds& variables, const TermIds& initial, TermId times,
                 int steps) {
  TermIds operands = variables;
  operands.insert(operands.end(), initial.begin(), initial.end());
  operands.push_back(times);
  auto function = [rates, steps, first_state = std::ssize(variables)](const std::vector<Array>& given, ir::Type real) {
    const Graph::Tracer tracer = rates.graph->attach(trace::builder().module(), real, rates.outputs);
    const trace::Rates slopes_at = [&](Value time, const Values& state) {
      std::vector<Array> inputs(given.begin(), given.begin() + first_state);
      inputs.emplace_back(time);
      inputs.insert(inputs.end(), state.begin(), state.end());
      Values slopes;
      for (const Array& rate : tracer(inputs)) slopes.push_back(rate[0]);
      return slopes;
    };
    Values start;
    for (auto state = given.begin() + first_state; state + 1 != given.end(); ++state) start.push_back((*state)[0]);
    return trace::integrate(slopes_at, start, given.back(), steps);
  };
  return graph.apply(function, operands);
}

}  // namespace cardumen::problem
