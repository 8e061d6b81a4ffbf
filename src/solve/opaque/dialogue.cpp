#include "solve/opaque/dialogue.hpp"

namespace cardumen::solve {

Dialogue::Dialogue(const problem::Problem& problem, const run::Options& options, device::Device& device,
                   const run::Watch& watch)
    : problem_(problem),
      options_(options),
      device_(device),
      encoding_(problem.variables, options.precision,
                options.algorithm == "auto" ? problem::Ordering::direct
                                            : algorithms::find_algorithm(*options.algorithm).ordering),
      ledger_(problem, encoding_, options, watch) {
  if (options.algorithm == "auto") {
    evaluator_.emplace(problem, encoding_, device, options.witness);
    agenda_.emplace(problem, options, encoding_, *evaluator_, ledger_);
  } else {
    // The ledger looks out for the target, so that a user who asks and tells may go on past it.
    run::Options own = options;
    own.target.reset();
    evolution_.emplace(problem, own, run::Steering{}, device, ledger_);
  }
}

void Dialogue::begin_turn() {
  if (turn_.algorithm() == nullptr) {
    polish_.emplace(*evaluator_, ledger_, turn_.starts, turn_.limits);
    return;
  }
  const run::Options own{.algorithm = turn_.algorithm(),
                         .population = turn_.population,
                         .evaluations = turn_.evaluations,
                         .seed = turn_.seed,
                         .precision = options_.precision,
                         .witness = options_.witness};
  const run::Steering steering{.goals = {.patience = turn_.patience, .resolution = 1e-12},
                               .start = turn_.starts.empty() ? std::vector<double>{} : turn_.starts[0].genes};
  evolution_.emplace(problem_, own, steering, device_, ledger_);
}

void Dialogue::end_turn() {
  if (evolution_) ledger_.spend(0, 0, evolution_->run().undefined(0));
  agenda_->conclude(turn_, evolution_ ? std::vector{evolution_->best()} : polish_->finds());
  evolution_.reset();
  polish_.reset();
}

std::optional<problem::Exchange> Dialogue::ask() {
  if (is_waiting_) return evolution_ ? evolution_->run().pending() : evaluator_->exchange();
  if (!agenda_ && evolution_->is_over()) return std::nullopt;
  if (agenda_ && (ledger_.evaluations_left() == 0 || (ledger_.generations_left() == 0 && ledger_.evaluations() > 0))) {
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

void Dialogue::tell(int skipped) {
  is_waiting_ = false;
  skipped_ += skipped;
  evolution_ ? evolution_->tell() : polish_->receive();
  if (agenda_ && (evolution_ ? evolution_->is_over() || evolution_->is_outdone() : polish_->is_over())) end_turn();
}

std::optional<run::Stop> Dialogue::reason_to_stop(bool may_converge) {
  if (ledger_.must_stop()) return ledger_.stop();
  if (!agenda_ && evolution_->is_over()) return evolution_->run().stop(0);
  if (!may_converge) return std::nullopt;
  if (!agenda_) return evolution_->has_settled() ? std::optional(run::Stop::converged) : std::nullopt;
  return agenda_->reason_to_end();
}

run::RunResult Dialogue::result(run::Stop stop) {
  run::RunResult result = ledger_.result(stop);
  result.stop = stop;
  result.evaluations -= skipped_;
  result.undefined +=
      (evolution_ && evolution_->run().generation() >= 0 ? evolution_->run().undefined(0) : 0) - skipped_;
  if (agenda_) {
    result.agreement = agenda_->agreement();
  } else {
    const run::RunResult own = evolution_->run().result(0);
    result.fingerprint = own.fingerprint;
    result.front = own.front;
    if (own.front) result.best = own.best;
  }
  return result;
}

void Dialogue::keep(const Snapshot& snapshot) {
  ledger_.keep(snapshot.part("ledger"));
  snapshot.keep("is_waiting", is_waiting_);
  if (agenda_) {
    agenda_->keep(snapshot.part("agenda"));
    turn_.keep(snapshot.part("turn"));
    bool is_in_turn = evolution_ || polish_;
    snapshot.keep("is_in_turn", is_in_turn);
    if (snapshot.restores() && is_in_turn) begin_turn();
  }
  if (evolution_) evolution_->keep(snapshot.part("evolution"));
  if (polish_) polish_->keep(snapshot.part("polish"));
  if (polish_ && is_waiting_ && snapshot.restores()) polish_->launch();
}

}  // namespace cardumen::solve
