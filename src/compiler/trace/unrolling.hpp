#pragma once

#include "compiler/trace/closure.hpp"

namespace cardumen::trace {

/// The same function with its counted loops unrolled, and its arrays held as values wherever their positions are then
/// known. That shows which results depend on which parameters. Sums are taken in order, so they may be rounded
/// otherwise. A closure of very many operations is returned as it is.
Closure unrolled(const Closure& closure, Type type);

}  // namespace cardumen::trace
