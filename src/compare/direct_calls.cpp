#include "compare/direct_calls.hpp"

#include "runtime/devices.hpp"
#include "support/statistics.hpp"

namespace cardumen::compare {

DirectCalls::DirectCalls(const problem::Problem& problem, solver::Options options, std::optional<int> given,
                         const std::function<bool()>& is_interrupted) {
  constexpr double kSeconds = 1;
  constexpr double kSecondsForAGeneration = 5;
  const Stopwatch setting_up;
  const int runs = options.runs.value_or(1);
  options.runs.reset();
  const solver::SearchProgram program(problem, options);
  const population::PopulationSchedule& schedule = program.plan.schedule;
  const auto device = runtime::open_device("cpu", {.threads = 1});
  const auto executable = program.load_on(*device);
  solver::Run run(program, *executable);
  row = {.mode = "python",
         .device = {"python", "a loop that calls the function for each candidate, on 1 thread"},
         .seconds_setup = setting_up.seconds()};

  const bool finds_its_end = !given && (options.seconds || options.target);
  const double longest = finds_its_end ? options.seconds.value_or(std::numeric_limits<double>::infinity()) : kSeconds;
  generations = given.value_or(schedule.last_generation());
  const double patience = std::max(longest, kSecondsForAGeneration);
  std::vector<double> seconds_per_call;
  double calls = 0;
  if (problem.external() != nullptr) {
    // Its workers start, and show whether they stay up.
    problem::EvaluationBatch some = run.ask();
    some.count = std::min(some.count, 2 * problem.external()->workers);
    some.must_stop = [&] { return is_interrupted() || setting_up.seconds() > patience; };
    std::ignore = some.evaluate(problem);
    row.seconds_setup = setting_up.seconds();
  }
  const Stopwatch clock;
  do {
    const Stopwatch clock;
    problem::EvaluationBatch batch = run.ask();
    batch.must_stop = [&] { return is_interrupted() || clock.seconds() > patience; };
    const int done = problem::count_done(batch.evaluate(problem));
    if (done == 0 && problem.external() != nullptr && !is_interrupted() && !problem.external()->keeps_failing()) {
      throw std::runtime_error(fmt::format("no evaluation ended within {} s; give more seconds", patience));
    }
    if (done == 0 || is_interrupted()) throw Interrupted();
    run.tell();
    seconds_per_call.push_back(clock.seconds() / done);
    calls += done;
    if (done < batch.count) break;
  } while (run.generation() < generations && !run.is_over() && clock.seconds() < longest);
  const double mean = clock.seconds() / calls;
  if (finds_its_end) generations = run.generation();

  evaluations = schedule.evaluations_through(generations) * runs;
  const auto later = static_cast<double>(evaluations - schedule.evaluations_through(0) * runs);
  row.seconds_compute = mean * static_cast<double>(evaluations);
  if (generations > 0) row.seconds_per_generation = mean * later / generations;
  row.evaluations_per_second = 1 / mean;
  row.spread = spread_of(seconds_per_call);
  row.repeats = 1;
  row.share_timed = calls / static_cast<double>(evaluations);
}

}  // namespace cardumen::compare
