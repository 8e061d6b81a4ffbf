#pragma once

#include "solver/opaque/dialogue.hpp"
#include "solver/run/history.hpp"
#include "solver/solve.hpp"

namespace cardumen::solver {

/// Ask and tell, for the libraries. Misuse throws InputError, and leaves the state as it was.
class Optimizer {
 public:
  /// Of what `serialize` saves.
  static constexpr int kStateVersion = 1;

  /// With no number of objectives, there is one; or as many as the first `tell` has, for an algorithm that needs
  /// several.
  Optimizer(std::vector<problem::Variable> variables, bool maximize, std::optional<int> objectives, Options options);
  Optimizer(const Optimizer&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;

  /// The points, one after another.
  std::vector<double> ask();

  /// Those of an `ask` that has not been answered, or none.
  std::vector<double> pending();

  /// For each point, the objective and then the gaps. The first call settles how many gaps there are.
  void tell(std::span<const double> outcomes, problem::OutputLayout gaps);

  /// Advice only, unless the budget is spent.
  std::optional<Stop> reason_to_stop();

  /// The best so far.
  Result result();

  [[nodiscard]] const problem::Problem& problem() const { return problem_; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const History& history() const { return history_; }

  /// Restores only into an optimizer that is new, and was made in the same way.
  void serialize(const Serializer& serializer);

 private:
  void begin(problem::OutputLayout gaps);

  problem::Problem problem_;
  bool knows_objectives_;
  Options options_;
  Options endless_;  // so that a named algorithm never stops itself
  Monitor monitor_;
  std::unique_ptr<runtime::Device> device_;
  std::optional<Solver> dialogue_;
  History history_;
};

}  // namespace cardumen::solver
