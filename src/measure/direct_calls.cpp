#include "measure/direct_calls.hpp"

#include "device/devices.hpp"
#include "support/statistics.hpp"

namespace cardumen::measure {

DirectCalls::DirectCalls(const problem::Problem& problem, run::Options options, std::optional<int> given,
                         const std::function<bool()>& is_interrupted) {
  constexpr double kSeconds = 1;
  constexpr double kSecondsForAGeneration = 5;
  const Stopwatch setting_up;
  const int runs = options.runs.value_or(1);
  options.runs.reset();
  const run::Blueprint blueprint(problem, options);
  const population::Timetable& timetable = blueprint.plan.timetable;
  const auto device = device::open_device("cpu", {.threads = 1});
  const auto executable = blueprint.load_on(*device);
  run::Run run(blueprint, *executable);
  row = {.mode = "python",
         .device = {"python", "a loop that calls the function for each candidate, on 1 thread"},
         .seconds_setup = setting_up.seconds()};

  const bool finds_its_end = !given && (options.seconds || options.target);
  const double longest = finds_its_end ? options.seconds.value_or(std::numeric_limits<double>::infinity()) : kSeconds;
  generations = given.value_or(timetable.last_generation());
  const double patience = std::max(longest, kSecondsForAGeneration);
  std::vector<double> seconds_per_call;
  double calls = 0;
  if (problem.outside) {
    // Its workers start, and show whether they stay up.
    problem::Exchange some = run.ask();
    some.count = std::min(some.count, 2 * problem.outside->workers);
    some.must_stop = [&] { return is_interrupted() || setting_up.seconds() > patience; };
    problem.opaque->evaluate(some);
    row.seconds_setup = setting_up.seconds();
  }
  const Stopwatch clock;
  do {
    const Stopwatch lap;
    problem::Exchange exchange = run.ask();
    exchange.must_stop = [&] { return is_interrupted() || clock.seconds() > patience; };
    const int done = problem.opaque->evaluate(exchange);
    if (done == 0 && problem.outside && !is_interrupted() && !problem.outside->is_hopeless()) {
      throw std::runtime_error(fmt::format("no evaluation ended within {} s; give more seconds", patience));
    }
    if (done == 0 || is_interrupted()) throw Interrupted();
    run.tell();
    seconds_per_call.push_back(lap.seconds() / done);
    calls += done;
    if (done < exchange.count) break;
  } while (run.generation() < generations && !run.is_over() && clock.seconds() < longest);
  const double mean = clock.seconds() / calls;
  if (finds_its_end) generations = run.generation();

  evaluations = timetable.evaluations_through(generations) * runs;
  const auto later = static_cast<double>(evaluations - timetable.evaluations_through(0) * runs);
  row.seconds_compute = mean * static_cast<double>(evaluations);
  if (generations > 0) row.seconds_per_generation = mean * later / generations;
  row.evaluations_per_second = 1 / mean;
  row.spread = spread_of(seconds_per_call);
  row.repeats = 1;
  row.share_timed = calls / static_cast<double>(evaluations);
}

}  // namespace cardumen::measure
