#include "problem/problem.hpp"

#include "trace/array_functions.hpp"

namespace cardumen::problem {

std::vector<Constraint> Gaps::constraints() const {
  std::vector<Constraint> all;
  if (inequalities > 0) all.push_back({"the constraints"});
  if (equalities > 0) all.push_back({"the equalities", true});
  return all;
}

Outcome Gaps::outcome(trace::Value objective, const trace::Array& values) const {
  Outcome outcome{objective};
  for (const auto& [start, stop] : {std::pair{0, inequalities}, {inequalities, size()}}) {
    if (start < stop)
      outcome.constraints.push_back({subscript(values, {trace::Slice{start, stop}}), objective.like(0)});
  }
  return outcome;
}

}  // namespace cardumen::problem
