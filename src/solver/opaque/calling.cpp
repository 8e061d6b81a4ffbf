#include "solver/opaque/calling.hpp"

#include "solver/identity.hpp"
#include "solver/opaque/dialogue.hpp"

namespace cardumen::solver {

RunResult run_by_calls(const problem::Problem& problem, const Options& options, runtime::Device& device,
                       const Monitor& monitor) {
  Solver dialogue(problem, options, device, monitor);
  CheckpointSection section = monitor.section;
  auto save = [&](Serializer::Fields& fields) { dialogue.serialize({fields, false}); };
  if (Serializer::Fields saved = section.saved(); !saved.empty()) dialogue.serialize({saved, true});

  const bool may_converge = options.algorithm == "auto" && !options.has_budget();
  std::optional<Stop> stop;
  if (dialogue.state().evaluations() > 0) {
    check_by_calling(problem, options.precision, dialogue.result(Stop::interrupted), monitor);
    stop = dialogue.reason_to_stop(may_converge);
  }
  while (!stop) {
    dialogue.is_before_a_partial_generation() ? section.close(save) : section.pause(save, monitor.ranks);
    problem::EvaluationBatch exchange = dialogue.ask().value();
    exchange.must_stop = [&] { return monitor.own_reason_to_stop().has_value(); };
    exchange.ranks = monitor.ranks;
    const int skipped = exchange.count - problem.black_box->evaluate(exchange);
    // A batch that was cut short is asked again by a search that resumes.
    if (skipped > 0) section.close(save);
    dialogue.tell(skipped);
    stop = skipped > 0 ? monitor.reason_to_stop().value_or(Stop::interrupted) : dialogue.reason_to_stop(may_converge);
  }
  section.close(save);
  return dialogue.result(*stop);
}

}  // namespace cardumen::solver
