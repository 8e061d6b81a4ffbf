#pragma once

#include "solve/ledger.hpp"

namespace cardumen::solve {

/// One run of an algorithm on an opaque problem, which enters each generation in a ledger.
class Evolution {
 public:
  Evolution(const problem::Problem& problem, const run::Options& options, const run::Steering& steering,
            device::Device& device, Ledger& ledger);

  [[nodiscard]] bool is_over() { return run_.generation() >= 0 && run_.is_over(); }

  /// Whether it has closed in on a value that is worse than the ledger's best.
  [[nodiscard]] bool is_outdone();

  /// Whether it would have stopped itself by now, had it been given no budget.
  [[nodiscard]] bool has_settled() const;

  void tell();

  [[nodiscard]] run::Run& run() { return run_; }
  [[nodiscard]] const Find& best() const { return best_; }
  [[nodiscard]] int population() const { return blueprint_.plan.timetable.capacity(); }

  void keep(const Snapshot& snapshot);

 private:
  Ledger& ledger_;
  run::Blueprint blueprint_;
  std::unique_ptr<device::Executable> executable_;
  run::Run run_;
  Find best_;
  int last_gain_ = 0;
};

}  // namespace cardumen::solve
