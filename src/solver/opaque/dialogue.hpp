#pragma once

#include "solver/local_search/polish.hpp"
#include "solver/opaque/agenda.hpp"
#include "solver/opaque/evolution.hpp"

namespace cardumen::solver {

/// One search of a black-box problem, as questions and answers. It can be saved between any two of them.
class Solver {
 public:
  /// `options` names an algorithm and a seed. All that is passed must outlive this.
  Solver(const problem::Problem& problem, const Options& options, runtime::Device& device, const Monitor& monitor);

  /// Nothing once the budget is spent, or a named algorithm has stopped itself. Until `tell`, the same points again.
  std::optional<problem::EvaluationBatch> ask();

  /// Once the outcomes are written. `skipped` of them stand for points that were never evaluated.
  void tell(int skipped = 0);

  /// Why the search should end, if it should. With `may_converge`, also as if it had no budget.
  std::optional<Stop> reason_to_stop(bool may_converge);

  [[nodiscard]] bool is_waiting() const { return is_waiting_; }
  [[nodiscard]] bool is_before_a_partial_generation() {
    return !agenda_ && evolution_->run().is_before_a_partial_generation();
  }
  [[nodiscard]] const SearchState& state() const { return state_; }

  /// The best so far. At least one batch must have been told.
  RunResult result(Stop stop);

  void serialize(const Serializer& serializer);

 private:
  void begin_turn();
  void end_turn();

  const problem::Problem& problem_;
  const Options& options_;
  runtime::Device& device_;
  problem::Encoding encoding_;
  SearchState state_;
  std::optional<Evaluator> evaluator_;  // these two for `auto` alone
  std::optional<Agenda> agenda_;

  Turn turn_;
  std::optional<Evolution> evolution_;
  std::optional<Polish> polish_;
  bool is_waiting_ = false;
  int skipped_ = 0;
};

}  // namespace cardumen::solver
