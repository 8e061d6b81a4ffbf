#pragma once

#include "problem/formula/graph.hpp"

namespace cardumen::problem {

/// A function's arguments, by position; one that was left out is empty.
using Arguments = std::vector<std::optional<TermId>>;

struct FormulaFunction {
  std::vector<std::string> parameters;  // their names, for keywords and messages
  std::size_t required;
  std::function<TermId(Graph&, const Arguments&)> build;
};

/// By name, or by sign for an operator. Their InputErrors carry no position; the caller adds it.
const std::map<std::string, FormulaFunction>& formula_functions();

/// What a function makes of an array's elements.
enum class Reach : std::uint8_t { each, all_in_any_order, by_position };

Reach reach_of(const std::string& function);

/// A list of terms of one shape, as an array with one more axis.
TermId stack_terms(Graph& graph, const TermIds& rows);

/// The elements at these places of a term's last axis, which gives way to `shape`.
TermId taken(Graph& graph, TermId term, const std::vector<double>& places, const trace::Shape& shape);

/// The value of a term that has to be a whole number known before the run. `role` names it in the message.
int whole_number(const Graph& graph, TermId id, std::string_view role);

}  // namespace cardumen::problem
