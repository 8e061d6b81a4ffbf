#pragma once

#include "solver/run/run.hpp"
#include "solver/task.hpp"

namespace cardumen::solver {

/// Independent runs of one evolutionary algorithm.
class Evolution final : public Task {
 public:
  /// `work` is that of one evaluation, in operations.
  Evolution(const problem::Problem& problem, const Options& options, const RunSettings& run_settings, double work,
            runtime::Device& device, SearchState& state);

  bool propose() override;
  [[nodiscard]] problem::EvaluationBatch batch() const override { return run_.pending(); }
  void accept() override;
  [[nodiscard]] bool is_over() override { return run_.generation() >= 0 && run_.is_over(); }
  [[nodiscard]] const std::vector<Individual>& results() const override { return results_; }
  void serialize(const Serializer& serializer) override;

  /// Whether its one run has closed in on a value that is worse than the search's best.
  [[nodiscard]] bool is_outdone();
  /// Whether it would have stopped itself by now, had it been given no budget.
  [[nodiscard]] bool has_settled() const;
  /// Whether it could spend more than the search has left, as when that was resumed with a smaller budget.
  [[nodiscard]] bool is_over_budget() const;
  /// Its evaluations that gave NaN, which it does not enter in the search's state.
  [[nodiscard]] std::int64_t undefined();
  [[nodiscard]] Run& run() { return run_; }

 private:
  SearchState& state_;
  SearchProgram program_;
  std::unique_ptr<runtime::Executable> executable_;
  Run run_;
  double work_;
  std::vector<Individual> results_;
  std::int64_t evaluations_ = 0;
  int batches_ = 0;  // generations, the first population included
  int last_gain_ = 0;
};

}  // namespace cardumen::solver
