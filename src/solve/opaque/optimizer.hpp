#pragma once

#include "run/history.hpp"
#include "solve/opaque/dialogue.hpp"
#include "solve/solve.hpp"

namespace cardumen::solve {

/// Ask and tell, for the libraries. Misuse throws InputError, and leaves the state as it was.
class Optimizer {
 public:
  /// Of what `keep` saves.
  static constexpr int kStateVersion = 1;

  /// With no number of objectives, there is one; or as many as the first `tell` has, for an algorithm that needs
  /// several.
  Optimizer(std::vector<problem::Variable> variables, bool maximize, std::optional<int> objectives,
            run::Options options);
  Optimizer(const Optimizer&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;

  /// The points, one after another.
  std::vector<double> ask();

  /// Those of an `ask` that has not been answered, or none.
  std::vector<double> pending();

  /// For each point, the objective and then the gaps. The first call settles how many gaps there are.
  void tell(std::span<const double> outcomes, problem::Gaps gaps);

  /// Advice only, unless the budget is spent.
  std::optional<run::Stop> reason_to_stop();

  /// The best so far.
  Result result();

  [[nodiscard]] const problem::Problem& problem() const { return problem_; }
  [[nodiscard]] const run::Options& options() const { return options_; }
  [[nodiscard]] const run::History& history() const { return history_; }

  /// Restores only into an optimizer that is new, and was made in the same way.
  void keep(const Snapshot& snapshot);

 private:
  void begin(problem::Gaps gaps);

  problem::Problem problem_;
  bool knows_objectives_;
  run::Options options_;
  run::Options endless_;  // so that a named algorithm never stops itself
  run::Watch watch_;
  std::unique_ptr<device::Device> device_;
  std::optional<Dialogue> dialogue_;
  run::History history_;
};

}  // namespace cardumen::solve
