#pragma once

#include <algorithm>
#include <functional>

#include "problem/external/external_code.hpp"
#include "problem/pareto/points.hpp"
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

/// One of several objectives.
struct ObjectiveInfo {
  std::string text;
  bool maximize = false;
};

/// What one candidate gives.
struct Outcome {
  trace::Value objective;
  std::vector<Sides> constraints{};
  trace::Values other_objectives{};

  [[nodiscard]] trace::Array objectives() const;
};

/// Traces the objective and the constraints at the given variables.
using Model = std::function<Outcome(const std::vector<trace::Array>& variables)>;

struct EvaluationBatch;

/// Functions that cannot be traced, and so are called between the halves of a step.
struct BlackBox {
  /// Fills in the outcomes, and returns how many points it got through. With fewer than all, the search ends as
  /// interrupted. Empty where the user asks and tells.
  std::function<int(const EvaluationBatch&)> evaluate{};

  /// Whether a call for many points costs little more than one for a few.
  bool is_batched = false;
};

/// What a function given as code returns after its objective: so many values that must be at most 0, so many that must
/// be 0, and any other objectives.
struct OutputLayout {
  int inequalities = 0;
  int equalities = 0;
  int other_objectives = 0;

  bool operator==(const OutputLayout&) const = default;

  [[nodiscard]] int size() const { return inequalities + equalities + other_objectives; }
  [[nodiscard]] std::vector<Constraint> constraints() const;
  [[nodiscard]] Outcome outcome(trace::Value objective, const trace::Array& values) const;
};

/// Throws InputError for too many.
void check_objective_count(std::int64_t count);

struct Problem {
  std::string name;
  std::vector<Variable> variables{};
  bool maximize = false;
  std::vector<Constraint> constraints{};

  /// Adds the model's constants to a module. Empty in a black-box problem, except that of outside code: its model takes
  /// each output after the variables.
  std::function<Model(ir::Module& module, ir::Type real)> attach{};

  std::string data_file{};  // as messages show it
  std::string data_path{};
  std::size_t data_rows = 0;
  std::size_t rows_left_out = 0;  // for a missing value

  std::optional<BlackBox> black_box{};
  std::shared_ptr<ExternalCode> external{};
  int outputs = 0;               // of that
  OutputLayout layout{};         // of a black-box problem
  double unseen_operations = 0;  // of an evaluation, in loops whose length the trace does not show

  std::vector<ObjectiveInfo> goals{};  // empty with one objective
  pareto::Reals reference{};           // for the hypervolume
  std::function<pareto::Points()> true_front{};

  /// For a function given as code. Throws InputError for too many objectives.
  void set_outputs(OutputLayout given);

  [[nodiscard]] bool has_several_objectives() const { return !goals.empty(); }
  [[nodiscard]] int objectives() const { return std::max(static_cast<int>(goals.size()), 1); }

  /// What a search minimises for a value of the objective, and the reverse. Several are judged by their hypervolume.
  [[nodiscard]] double cost_of(double value) const { return maximize || has_several_objectives() ? -value : value; }

  /// The values of several objectives for their costs, and the reverse.
  [[nodiscard]] pareto::Reals values_of(std::span<const double> costs) const;

  /// Of the reference that is given, or else of its own. Empty if there is neither.
  [[nodiscard]] pareto::Reals reference_costs(const pareto::Reals& given) const {
    return values_of(given.empty() ? reference : given);
  }

  [[nodiscard]] bool has_equality() const {
    return std::any_of(constraints.begin(), constraints.end(),
                       [](const Constraint& constraint) { return constraint.is_equality; });
  }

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
