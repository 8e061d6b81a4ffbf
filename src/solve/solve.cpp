#include "solve/solve.hpp"

#include <cmath>

#include "device/cpu/team.hpp"
#include "device/devices.hpp"
#include "solve/opaque/dialogue.hpp"
#include "solve/portfolio.hpp"
#include "support/files.hpp"

namespace cardumen::solve {
namespace {

std::vector<run::RunResult> run_named(const problem::Problem& problem, run::Options& options, device::Device& device,
                                      const run::Watch& watch) {
  const run::Blueprint blueprint(problem, options);
  options.population = blueprint.plan.timetable.capacity();
  const auto executable = blueprint.load_on(device);
  run::Run run(blueprint, *executable);
  run.complete(watch);
  std::vector<run::RunResult> results;
  for (int number = 0; number < run.runs(); ++number) results.push_back(run.result(number));
  return results;
}

run::RunResult run_opaque(const problem::Problem& problem, const run::Options& options, device::Device& device,
                          const run::Watch& watch) {
  Dialogue dialogue(problem, options, device, watch);
  const bool may_converge = options.algorithm == "auto" && !options.has_budget();
  std::optional<run::Stop> stop;
  while (!stop) {
    const problem::Exchange exchange = dialogue.ask().value();
    const int skipped = exchange.count - problem.opaque->evaluate(exchange);
    dialogue.tell(skipped);
    stop =
        skipped > 0 ? watch.reason_to_stop().value_or(run::Stop::interrupted) : dialogue.reason_to_stop(may_converge);
  }
  return dialogue.result(*stop);
}

/// For `auto` with a traced problem on the CPU, each thread takes whole seeds, and they share the compiled code.
int seeds_at_once(const problem::Problem& problem, const run::Options& options) {
  const bool is_threaded =
      options.algorithm == "auto" && !problem.opaque && (options.device == "cpu" || options.device == "interpreter");
  const int cores = options.threads > 0 ? options.threads : device::available_cores();
  return is_threaded && options.runs.value_or(1) >= cores ? cores : 1;
}

/// A time limit is shared out among the turns.
std::vector<run::RunResult> run_seed_by_seed(const problem::Problem& problem, const run::Options& options,
                                             device::Device& device, const run::Watch& watch) {
  const int runs = options.runs.value_or(1);
  const int members = seeds_at_once(problem, options);
  std::vector<std::optional<run::RunResult>> finished(static_cast<std::size_t>(runs));
  std::atomic<int> next = 0;
  device::Team(members).share(runs, members, [&](int member, int /*chunk*/) {
    const int number = next++;
    if (number > 0 && watch.is_interrupted()) return;
    run::Options own = options;
    own.runs.reset();
    own.seed = *options.seed + static_cast<std::uint64_t>(number);
    run::Watch own_watch = watch;
    const int turn = number / members;
    const int last_turn = (runs - 1) / members;
    if (watch.seconds) own_watch.seconds = *watch.seconds * (turn + 1) / (last_turn + 1);
    if (member > 0) {
      own_watch.show_progress = nullptr;
      own_watch.observe = nullptr;
    }
    finished[static_cast<std::size_t>(number)] =
        (problem.opaque ? run_opaque : run_portfolio)(problem, own, device, own_watch);
  });
  std::vector<run::RunResult> results;
  for (std::optional<run::RunResult>& result : finished) {
    if (result) results.push_back(std::move(*result));
  }
  if (results.size() < finished.size()) results.back().stop = run::Stop::interrupted;
  return results;
}

device::AutomaticDevice::Rules rules_for(const run::Options& options) {
  device::AutomaticDevice::Rules rules{.gpu = environment("CARDUMEN_GPU")};
  if (rules.gpu == "auto") rules.gpu.reset();
  if (rules.gpu && rules.gpu != "none") blaming("CARDUMEN_GPU", [&] { device::check_device_name(*rules.gpu); });
  if (options.seconds) rules.seconds_allowed = *options.seconds;
  return rules;
}

}  // namespace

/// With one reference for all, the runs can be compared.
void Result::assess(const problem::Problem& problem) {
  if (!problem.has_several_objectives()) return;
  assessment.emplace(problem, options, runs);
  for (std::size_t k = 0; k < runs.size(); ++k) {
    run::Solution& best = runs[k].best;
    if (best.is_success()) best.merit.cost = -(best.evaluation.value = assessment->run_hypervolumes[k]);
  }
}

const run::RunResult& Result::best_run() const {
  return *std::min_element(runs.begin(), runs.end(),
                           [](const auto& a, const auto& b) { return a.best.merit < b.best.merit; });
}

std::int64_t Result::evaluations() const {
  std::int64_t total = 0;
  for (const run::RunResult& run : runs) total += run.evaluations;
  return total;
}

std::int64_t Result::undefined() const {
  std::int64_t total = 0;
  for (const run::RunResult& run : runs) total += run.undefined;
  return total;
}

std::int64_t Result::generations() const {
  std::int64_t most = 0;
  for (const run::RunResult& run : runs) most = std::max(most, run.generations);
  return most;
}

run::Stop Result::stop() const {
  const bool was_interrupted =
      std::any_of(runs.begin(), runs.end(), [](const auto& run) { return run.stop == run::Stop::interrupted; });
  return was_interrupted ? run::Stop::interrupted : best_run().stop;
}

std::string Result::fingerprint() const {
  std::vector<std::string> fingerprints;
  for (const run::RunResult& run : runs) fingerprints.push_back(run.fingerprint);
  return run::joint_fingerprint(fingerprints);
}

Summary Result::summary() const {
  Summary summary{0, std::nullopt};
  const run::Merit best = best_run().best.merit;
  std::vector<double> values;
  for (const run::RunResult& run : runs) {
    if (!run.best.is_success()) continue;
    values.push_back(run.best.evaluation.value);
    const bool succeeded =
        options.target ? run.stop == run::Stop::target : run::agree(run.best.merit, best, options.precision);
    summary.successes += succeeded ? 1 : 0;
  }
  if (!values.empty()) summary.values = quartiles_of(values);
  return summary;
}

run::Options with_defaults(const problem::Problem& problem, run::Options options) {
  if (!options.algorithm) options.algorithm = "auto";
  if (options.algorithm == "auto" && problem.has_several_objectives())
    options.algorithm = run::plain_algorithm(problem);
  if (!options.seed) options.seed = run::draw_seed();
  if (options.device == "auto") options.device = "cpu";
  return options;
}

Result solve(const problem::Problem& problem, run::Options options, run::Watch watch, const Warn& warn) {
  const bool may_move = options.device == "auto" && !problem.opaque;
  Result result{with_defaults(problem, std::move(options)), {}, 0};
  run::Options& own = result.options;
  run::check_options(problem, own);
  watch.seconds = own.seconds;
  auto search_on = [&](device::Device& device) {
    result.runs = own.algorithm == "auto" || problem.opaque ? run_seed_by_seed(problem, own, device, watch)
                                                            : run_named(problem, own, device, watch);
  };
  const device::DeviceOptions settings{.threads = seeds_at_once(problem, own) > 1 ? 1 : own.threads, .warn = warn};
  if (may_move) {
    device::AutomaticDevice device(settings, rules_for(own));
    search_on(device);
    if (const auto gpu = device.gpu_if_busier()) {
      own.device = gpu->flag();
      result.hardware = gpu->description;
    }
    result.moves = device.moves();
  } else {
    const auto device = device::open_device(own.device, settings);
    search_on(*device);
    if (device->info().has_own_memory) result.hardware = device->info().description;
  }
  result.assess(problem);
  result.seconds = watch.clock.seconds();
  return result;
}

}  // namespace cardumen::solve
