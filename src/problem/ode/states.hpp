#pragma once

#include "problem/formula/binder.hpp"
#include "problem/ode/ode_spec.hpp"
#include "problem/table/table.hpp"

namespace cardumen::problem {

/// The two meanings that a problem's names have: outside the rates, and inside them.
struct OdeScopes {
  Graph& graph;
  Binder& binder;
  std::shared_ptr<Graph> rate_graph;
  Binder& rate_binder;
  TermIds variables;
  const Table& table;
  std::function<const Formula&(const SourceText&)> parsed;
  std::function<bool(const std::string&)> is_taken;  // by anything but a column
};

/// In a rate a state is one number, at the time `t`. Everywhere else it has an element for each observation.
void declare_states(const OdeSpec& ode, const OdeScopes& scopes);

}  // namespace cardumen::problem
