#pragma once

#include "compiler/trace/closure.hpp"

namespace cardumen::trace {

/// Derivatives by their direction. One that is 0 whatever the values are is left out.
using Tangents = std::map<int, Value>;

struct Dual {
  Value value;
  Tangents tangents{};
};

/// Forward-mode automatic differentiation, in any number of directions at once. It goes through branches, loops and
/// local memory. A step function has the derivative 0, and a kink has that of one of its sides. Sums are taken in
/// order, so a value may be rounded otherwise than the closure's own.
std::vector<Dual> differentiate(const Closure& closure, const std::vector<Dual>& arguments);

}  // namespace cardumen::trace
