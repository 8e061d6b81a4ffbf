#pragma once

#include "solve/opaque/agenda.hpp"
#include "solve/opaque/evolution.hpp"
#include "solve/polish/polish.hpp"

namespace cardumen::solve {

/// One search of an opaque problem, as questions and answers. It can be saved between any two of them.
class Dialogue {
 public:
  /// `options` names an algorithm and a seed. All that is passed must outlive this.
  Dialogue(const problem::Problem& problem, const run::Options& options, device::Device& device,
           const run::Watch& watch);

  /// Nothing once the budget is spent, or a named algorithm has stopped itself. Until `tell`, the same points again.
  std::optional<problem::Exchange> ask();

  /// Once the outcomes are written. `skipped` of them stand for points that were never evaluated.
  void tell(int skipped = 0);

  /// Why the search should end, if it should. With `may_converge`, also as if it had no budget.
  std::optional<run::Stop> reason_to_stop(bool may_converge);

  [[nodiscard]] bool is_waiting() const { return is_waiting_; }
  [[nodiscard]] bool is_before_a_partial_generation() {
    return !agenda_ && evolution_->run().is_before_a_partial_generation();
  }
  [[nodiscard]] const Ledger& ledger() const { return ledger_; }

  /// The best so far. At least one batch must have been told.
  run::RunResult result(run::Stop stop);

  void keep(const Snapshot& snapshot);

 private:
  void begin_turn();
  void end_turn();

  const problem::Problem& problem_;
  const run::Options& options_;
  device::Device& device_;
  problem::Encoding encoding_;
  Ledger ledger_;
  std::optional<Evaluator> evaluator_;  // these two for `auto` alone
  std::optional<Agenda> agenda_;

  Turn turn_;
  std::optional<Evolution> evolution_;
  std::optional<Polish> polish_;
  bool is_waiting_ = false;
  int skipped_ = 0;
};

}  // namespace cardumen::solve
