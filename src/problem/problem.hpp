#pragma once

#include <algorithm>
#include <functional>

#include "problem/variable.hpp"

namespace cardumen::problem {

/// `left <= right`, or `left == right`, in every element.
struct Constraint {
  std::string text;
  bool is_equality = false;
};

struct Sides {
  trace::Array left;
  trace::Array right;
};

/// What one candidate gives.
struct Outcome {
  trace::Value objective;
  std::vector<Sides> constraints{};
};

/// Traces the objective and the constraints at the given variables.
using Model = std::function<Outcome(const std::vector<trace::Array>& variables)>;

struct Exchange;

/// Functions that cannot be traced, and so are called between the halves of a step.
struct Opaque {
  /// Fills in the outcomes, and returns how many points it got through. With fewer than all, the search ends as
  /// interrupted. Empty where the user asks and tells.
  std::function<int(const Exchange&)> evaluate{};

  /// Whether a call for many points costs little more than one for a few.
  bool is_batched = false;
};

/// The constraints of a function given as code: so many values that must be at most 0, and then so many that must be 0.
struct Gaps {
  int inequalities = 0;
  int equalities = 0;

  bool operator==(const Gaps&) const = default;

  [[nodiscard]] int size() const { return inequalities + equalities; }
  [[nodiscard]] std::vector<Constraint> constraints() const;
  [[nodiscard]] Outcome outcome(trace::Value objective, const trace::Array& values) const;
};

struct Problem {
  std::string name;
  std::vector<Variable> variables{};
  bool maximize = false;
  std::vector<Constraint> constraints{};

  /// Adds the model's constants to a module. Empty in an opaque problem.
  std::function<Model(ir::Module& module, ir::Type real)> attach{};

  std::string data_file{};
  std::size_t data_rows = 0;

  std::optional<Opaque> opaque{};
  Gaps gaps{};                   // of an opaque problem
  double unseen_operations = 0;  // of an evaluation, in loops whose length the trace does not show

  /// What a search minimises for a value of the objective, and the reverse.
  [[nodiscard]] double cost_of(double value) const { return maximize ? -value : value; }

  [[nodiscard]] bool has_permutation() const {
    return std::any_of(variables.begin(), variables.end(),
                       [](const Variable& variable) { return variable.is_permutation; });
  }

  [[nodiscard]] int dimension() const {
    int count = 0;
    for (const Variable& variable : variables) count += variable.size();
    return count;
  }
};

}  // namespace cardumen::problem
