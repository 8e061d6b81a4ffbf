#pragma once

#include "solver/checkpoint/format_1.hpp"
#include "solver/solve.hpp"
#include "solver/solver.hpp"

namespace cardumen::solver {

/// Ask and tell, for the libraries. Misuse throws InputError, and leaves the state as it was.
class Optimizer {
 public:
  /// With no number of objectives, there is one; or as many as the first `tell` has, for an algorithm that needs
  /// several.
  Optimizer(std::vector<problem::Variable> variables, bool maximize, std::optional<int> objectives, Options options);
  Optimizer(const Optimizer&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;

  /// The points, one after another.
  std::vector<double> ask();

  /// Those of an `ask` that has not been answered, or none.
  std::vector<double> pending();

  /// For each point, the objective and then the residuals. The first call settles how many residuals there are.
  void tell(std::span<const double> outcomes, problem::OutputLayout layout);

  /// Advice only, unless the budget is spent.
  std::optional<Stop> reason_to_stop();

  /// The best so far.
  Result result();

  [[nodiscard]] const problem::Problem& problem() const { return problem_; }

  /// As CBOR, with a stable part and the engine's, like a checkpoint.
  std::string save();
  /// These are for an optimizer that is new, and was made in the same way.
  void load(std::string_view bytes);
  void load(const Format1& saved);

 private:
  void begin(problem::OutputLayout layout);
  void restore(const Serializer& contents);

  problem::Problem problem_;
  bool knows_objectives_;
  Options options_;
  Options endless_;  // so that a named algorithm never stops itself
  Monitor monitor_;
  std::unique_ptr<runtime::Device> device_;
  std::optional<Solver> solver_;
  History history_;
};

}  // namespace cardumen::solver
