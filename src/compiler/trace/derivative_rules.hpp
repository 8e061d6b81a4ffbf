#pragma once

#include <optional>
#include <string_view>

#include "compiler/trace/value.hpp"

namespace cardumen::trace {

/// The derivative of an elementary function by one of its arguments. `name` is that of its function in the IR, which
/// ends in its type. Nothing, for a function that has no rule.
std::optional<Value> partial_derivative(std::string_view name, const Values& arguments, Value result, std::size_t by);

}  // namespace cardumen::trace
