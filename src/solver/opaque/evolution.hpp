#pragma once

#include "solver/search_state.hpp"

namespace cardumen::solver {

/// One run of an algorithm on a black-box problem, which enters each generation in a ledger.
class Evolution {
 public:
  Evolution(const problem::Problem& problem, const Options& options, const RunSettings& run_settings,
            runtime::Device& device, SearchState& state);

  [[nodiscard]] bool is_over() { return run_.generation() >= 0 && run_.is_over(); }

  /// Whether it has closed in on a value that is worse than the ledger's best.
  [[nodiscard]] bool is_outdone();

  /// Whether it would have stopped itself by now, had it been given no budget.
  [[nodiscard]] bool has_settled() const;

  void tell();

  [[nodiscard]] Run& run() { return run_; }
  [[nodiscard]] const Individual& best() const { return best_; }
  [[nodiscard]] int population() const { return program_.plan.schedule.capacity(); }

  void serialize(const Serializer& serializer);

 private:
  SearchState& state_;
  SearchProgram program_;
  std::unique_ptr<runtime::Executable> executable_;
  Run run_;
  Individual best_;
  int last_gain_ = 0;
};

}  // namespace cardumen::solver
