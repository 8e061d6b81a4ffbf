#include "solver/opaque/optimizer.hpp"

#include "runtime/devices.hpp"

namespace cardumen::solver {

Optimizer::Optimizer(std::vector<problem::Variable> variables, bool maximize, std::optional<int> objectives,
                     Options options)
    : problem_{.name = "the objective",
               .variables = std::move(variables),
               .maximize = maximize,
               .black_box = problem::BlackBox{}},
      knows_objectives_(objectives ||
                        !algorithms::find_algorithm(options.algorithm.value_or("auto")).is_for_several_objectives()) {
  const int guess = std::max(static_cast<int>(options.reference.size()), 2);
  problem_.set_outputs({.other_objectives = objectives.value_or(knows_objectives_ ? 1 : guess) - 1});
  endless_ = options_ = with_defaults(problem_, std::move(options));
  if (options_.checkpoint || options_.log || options_.log_evaluations || options_.report || options_.front) {
    throw InputError("an optimizer writes no files; minimize takes checkpoint, log, report and front");
  }
  if (options_.profile) throw InputError("an optimizer has no profile; minimize takes profile");
  if (options_.runs) throw InputError("an optimizer makes one run; make one for each seed");
  check_options(problem_, options_);
  endless_.seconds = std::numeric_limits<double>::infinity();
  monitor_.seconds = options_.seconds;
  // The caller's own threads and processes have the cores between the steps.
  device_ =
      runtime::open_device(options_.device, {.threads = std::max(options_.threads, 1), .schedule = options_.schedule});
  begin(problem_.layout);
}

void Optimizer::begin(problem::OutputLayout gaps) {
  problem::Problem changed = problem_;
  changed.set_outputs(gaps);
  check_options(changed, options_);
  dialogue_.reset();
  problem_ = changed;
  dialogue_.emplace(problem_, endless_, *device_, monitor_);
}

std::vector<double> Optimizer::ask() {
  if (dialogue_->is_waiting()) throw InputError("ask was called twice; tell the values of the last points first");
  const std::optional<problem::EvaluationBatch> exchange = dialogue_->ask();
  if (!exchange) throw InputError("the budget is spent, so there is nothing more to ask");
  return exchange->read_points();
}

std::vector<double> Optimizer::pending() {
  return dialogue_->is_waiting() ? dialogue_->ask()->read_points() : std::vector<double>{};
}

void Optimizer::tell(std::span<const double> outcomes, problem::OutputLayout gaps) {
  if (!dialogue_->is_waiting()) throw InputError("no points are waiting for their values; call ask first");
  const int count = dialogue_->ask()->count;
  if (const std::int64_t given = std::ssize(outcomes) / (1 + gaps.size()); given != count) {
    throw InputError("{} points were asked, and {} values were told", count, given);
  }
  if (const problem::OutputLayout known = problem_.layout; gaps != known) {
    if (gaps.other_objectives != known.other_objectives &&
        (knows_objectives_ || dialogue_->state().evaluations() > 0)) {
      throw InputError("each point has {} values, and this optimizer is for {}; give objectives when you make it",
                       1 + gaps.other_objectives, problem_.objectives());
    }
    if (dialogue_->state().evaluations() > 0) {
      throw InputError("each point had {} constraints and {} equalities at first, and now has {} and {}",
                       known.inequalities, known.equalities, gaps.inequalities, gaps.equalities);
    }
    begin(gaps);  // the first points do not depend on the constraints
  }
  dialogue_->ask()->write_outcomes(outcomes);
  dialogue_->tell();
  const SearchState& state = dialogue_->state();
  history_.note({state.generations(), state.evaluations(), state.best().fitness, {}, monitor_.clock.seconds()});
}

std::optional<Stop> Optimizer::reason_to_stop() { return dialogue_->reason_to_stop(!options_.has_budget()); }

Result Optimizer::result() {
  if (dialogue_->state().evaluations() == 0) throw InputError("there is no result before the first tell");
  Result result{options_, {dialogue_->result(reason_to_stop().value_or(Stop::interrupted))}, monitor_.clock.seconds()};
  result.summarize_front(problem_);
  return result;
}

void Optimizer::serialize(const Serializer& serializer) {
  int version = kStateVersion;
  serializer.serialize("version", version);
  if (version != kStateVersion) {
    throw InputError("this optimizer was saved by a later release of Cardumen, in format {}", version);
  }
  problem::OutputLayout gaps = problem_.layout;
  serializer.serialize("inequalities", gaps.inequalities);
  serializer.serialize("equalities", gaps.equalities);
  if (problem_.has_several_objectives()) serializer.serialize("other_objectives", gaps.other_objectives);
  if (gaps != problem_.layout) begin(gaps);
  dialogue_->serialize(serializer);
  history_.serialize(serializer.part("history"));
}

}  // namespace cardumen::solver
