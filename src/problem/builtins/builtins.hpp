#pragma once

#include "problem/problem_spec.hpp"

namespace cardumen::problem {

struct BuiltinSize {
  std::optional<int> dimension{};
  std::optional<int> objectives{};
};

/// A standard problem, written in formulas as a user's is.
struct Builtin {
  std::string name;
  std::string formula;  // or, where that is long, a description
  double lower;         // of most variables
  double upper;
  bool takes_objectives;

  /// Throws InputError for a size that it cannot have.
  std::function<ProblemSpec(const BuiltinSize&)> spec;
};

constexpr int kDefaultDimension = 10;

const std::vector<Builtin>& builtins();

/// Functions of one objective, each with a least value of 0.
std::vector<Builtin> classics();

/// Zitzler, Deb and Thiele (2000), and Deb, Thiele, Laumanns and Zitzler (2005).
std::vector<Builtin> suites();

/// A vector, with the same bounds for each element.
Variable vector_between(double lower, double upper, int size, const std::string& name = "x");

}  // namespace cardumen::problem
