#include "problem/exchange.hpp"

#include <cmath>

#include "trace/array_functions.hpp"

namespace cardumen::problem {

Port::Port(ir::Module& module, const Problem& problem, ir::Type real, int capacity)
    : points(module, "points", real, capacity, problem.dimension()),
      outcomes(module, "outcomes", real, capacity, 1 + problem.gaps.size()),
      gaps_(problem.gaps) {}

void Port::send(trace::Value item, const std::vector<trace::Array>& variables) const {
  int first = 0;
  for (const trace::Array& variable : variables) {
    trace::for_each(variable.size(), [&](trace::Value j) { points.put(item, j + first, variable[j]); });
    first += variable.size();
  }
}

Outcome Port::receive(trace::Value item) const {
  return gaps_.outcome(outcomes.at(item, 0), subscript(outcomes.row(item), {trace::Slice{.start = 1}}));
}

std::vector<double> Exchange::read_points() const {
  return executable->read_numbers(port.points.id(), 0, static_cast<std::uint64_t>(count) * port.points.columns());
}

void Exchange::write_outcomes(std::span<const double> numbers) const {
  std::vector<double> all(numbers.begin(), numbers.end());
  all.resize(static_cast<std::size_t>(count) * port.outcomes.columns(), std::nan(""));
  executable->write_numbers(port.outcomes.id(), all);
}

}  // namespace cardumen::problem
