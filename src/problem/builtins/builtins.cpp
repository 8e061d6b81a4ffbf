#include "problem/builtins/builtins.hpp"

namespace cardumen::problem {

Variable vector_between(double lower, double upper, int size, const std::string& name) {
  const auto count = static_cast<std::size_t>(size);
  return {name, {size}, std::vector(count, lower), std::vector(count, upper)};
}

const std::vector<Builtin>& builtins() {
  static const std::vector<Builtin> kBuiltins = [] {
    std::vector<Builtin> all = classics();
    for (const Builtin& builtin : suites()) all.push_back(builtin);
    return all;
  }();
  return kBuiltins;
}

}  // namespace cardumen::problem
