#include "solver/opaque/dialogue.hpp"

namespace cardumen::solver {

Solver::Solver(const problem::Problem& problem, const Options& options, runtime::Device& device, const Monitor& monitor)
    : problem_(problem),
      options_(options),
      device_(device),
      encoding_(problem.variables, options.precision,
                options.algorithm == "auto" ? problem::Ordering::direct
                                            : algorithms::find_algorithm(*options.algorithm).ordering),
      state_(problem, encoding_, options, monitor) {
  if (options.algorithm == "auto") {
    evaluator_.emplace(problem, encoding_, device, options.logger);
    agenda_.emplace(problem, options, encoding_, *evaluator_, state_);
  } else {
    // The ledger looks out for the target, so that a user who asks and tells may go on past it.
    Options own = options;
    own.target.reset();
    evolution_.emplace(problem, own, RunSettings{}, device, state_);
  }
}

void Solver::begin_turn() {
  if (turn_.algorithm() == nullptr) {
    polish_.emplace(*evaluator_, state_, turn_.starts, turn_.limits);
    return;
  }
  const Options own{.algorithm = turn_.algorithm(),
                    .population = turn_.population,
                    .evaluations = turn_.evaluations,
                    .seed = turn_.seed,
                    .precision = options_.precision,
                    .logger = options_.logger};
  const RunSettings run_settings{.stop_criteria = {.patience = turn_.patience, .resolution = 1e-12},
                                 .start = turn_.starts.empty() ? std::vector<double>{} : turn_.starts[0].genes};
  evolution_.emplace(problem_, own, run_settings, device_, state_);
}

void Solver::end_turn() {
  if (evolution_) state_.spend(0, 0, evolution_->run().undefined(0));
  agenda_->conclude(turn_, evolution_ ? std::vector{evolution_->best()} : polish_->finds());
  evolution_.reset();
  polish_.reset();
}

std::optional<problem::EvaluationBatch> Solver::ask() {
  if (is_waiting_) return evolution_ ? evolution_->run().pending() : evaluator_->exchange();
  if (!agenda_ && evolution_->is_over()) return std::nullopt;
  if (agenda_ && (state_.evaluations_left() == 0 || (state_.generations_left() == 0 && state_.evaluations() > 0))) {
    return std::nullopt;
  }
  while (!evolution_ && !(polish_ && polish_->launch())) {
    if (polish_) end_turn();
    turn_ = agenda_->next();
    begin_turn();
  }
  is_waiting_ = true;
  return evolution_ ? evolution_->run().ask() : evaluator_->exchange();
}

void Solver::tell(int skipped) {
  is_waiting_ = false;
  skipped_ += skipped;
  evolution_ ? evolution_->tell() : polish_->receive();
  if (agenda_ && (evolution_ ? evolution_->is_over() || evolution_->is_outdone() : polish_->is_over())) end_turn();
}

std::optional<Stop> Solver::reason_to_stop(bool may_converge) {
  if (state_.must_stop()) return state_.stop();
  if (!agenda_ && evolution_->is_over()) return evolution_->run().stop(0);
  if (!may_converge) return std::nullopt;
  if (!agenda_) return evolution_->has_settled() ? std::optional(Stop::converged) : std::nullopt;
  return agenda_->reason_to_end();
}

RunResult Solver::result(Stop stop) {
  RunResult result = state_.result(stop);
  result.stop = stop;
  result.evaluations -= skipped_;
  result.undefined +=
      (evolution_ && evolution_->run().generation() >= 0 ? evolution_->run().undefined(0) : 0) - skipped_;
  if (agenda_) {
    result.agreement = agenda_->agreement();
  } else {
    const RunResult own = evolution_->run().result(0);
    result.fingerprint = own.fingerprint;
    result.front = own.front;
    if (own.front) result.best = own.best;
  }
  return result;
}

void Solver::serialize(const Serializer& serializer) {
  state_.serialize(serializer.part("ledger"));
  serializer.serialize("is_waiting", is_waiting_);
  if (agenda_) {
    agenda_->serialize(serializer.part("agenda"));
    turn_.serialize(serializer.part("turn"));
    bool is_in_turn = evolution_ || polish_;
    serializer.serialize("is_in_turn", is_in_turn);
    if (serializer.is_loading() && is_in_turn) begin_turn();
  }
  if (evolution_) evolution_->serialize(serializer.part("evolution"));
  if (polish_) polish_->serialize(serializer.part("polish"));
  if (polish_ && is_waiting_ && serializer.is_loading()) polish_->launch();
}

}  // namespace cardumen::solver
