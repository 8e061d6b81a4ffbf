#include "solve/seeds.hpp"

#include "device/cpu/team.hpp"
#include "solve/opaque/calling.hpp"
#include "solve/portfolio.hpp"

namespace cardumen::solve {
namespace {

using Results = std::vector<run::RunResult>;

Results run_named(const problem::Problem& problem, run::Options& options, device::Device& device,
                  const run::Watch& watch) {
  const run::Blueprint blueprint(problem, options);
  options.population = blueprint.plan.timetable.capacity();
  const auto executable = blueprint.load_on(device);
  run::Run run(blueprint, *executable);
  if (Snapshot::Fields saved = watch.bookmark.saved(); !saved.empty()) run.keep({saved, true});
  run.complete(watch);
  Results results;
  for (int number = 0; number < run.runs(); ++number) results.push_back(run.result(number));
  return results;
}

/// Seeds that are searched one after another, or so many at once. A time limit is shared out among the turns.
struct Turns {
  const problem::Problem& problem;
  const run::Options& options;
  run::Checkpoint* checkpoint;
  int at_once;

  [[nodiscard]] int runs() const { return options.runs.value_or(1); }
  static std::string part_of(int number) { return fmt::format("seed{}", number); }

  run::RunResult search(int number, device::Device& device, run::Watch watch) const {
    run::Options own = options;
    own.runs.reset();
    own.seed = *options.seed + static_cast<std::uint64_t>(number);
    const int turn = number / at_once;
    const int last_turn = (runs() - 1) / at_once;
    if (watch.seconds) watch.seconds = *watch.seconds * (turn + 1) / (last_turn + 1);
    watch.bookmark = {checkpoint, part_of(number)};
    return (problem.opaque ? run_by_calls : run_portfolio)(problem, own, device, watch);
  }
};

run::Watch unseen(run::Watch watch) {
  watch.show_progress = nullptr;
  watch.observe = nullptr;
  return watch;
}

Results on_threads(const Turns& turns, device::Device& device, const run::Watch& watch) {
  std::vector<std::optional<run::RunResult>> finished(static_cast<std::size_t>(turns.runs()));
  std::atomic<int> next = 0;
  device::Team(turns.at_once).share(turns.runs(), turns.at_once, [&](int member, int /*chunk*/) {
    const int number = next++;
    if (number > 0 && (watch.reason_to_stop() == run::Stop::interrupted)) return;
    finished[static_cast<std::size_t>(number)] = turns.search(number, device, member == 0 ? watch : unseen(watch));
  });
  Results results;
  for (std::optional<run::RunResult>& result : finished) {
    if (result) results.push_back(std::move(*result));
  }
  return results;
}

/// In each turn every rank searches one seed alone. They then trade what a checkpoint would hold of those, and each
/// resumes the others' seeds, which gives their results at once.
Results on_ranks(Turns turns, device::Device& device, const run::Watch& watch) {
  const Ranks& ranks = *watch.ranks;
  run::Checkpoint in_memory;
  if (turns.checkpoint == nullptr) turns.checkpoint = &in_memory;
  run::Watch alone = watch;
  alone.ranks = nullptr;
  Results results;
  for (int first = 0; first < turns.runs(); first += turns.at_once) {
    const int own = first + ranks.place.rank;
    if (own < turns.runs()) turns.search(own, device, alone);
    const bool is_interrupted = watch.reason_to_stop() == run::Stop::interrupted;
    run::Watch replay = unseen(alone);
    replay.is_interrupted = [=] { return is_interrupted; };
    if (replay.seconds) replay.seconds = 0;
    for (int number = first; const std::string& part :
                             ranks.gathered(run::Checkpoint::encoded(turns.checkpoint->part(Turns::part_of(own))))) {
      if (number == turns.runs()) break;
      turns.checkpoint->put(Turns::part_of(number), run::Checkpoint::decoded(part));
      results.push_back(turns.search(number++, device, replay));
    }
    if (is_interrupted) break;
  }
  return results;
}

}  // namespace

int seeds_at_once(const problem::Problem& problem, const run::Options& options, const run::Watch& watch) {
  const bool is_threaded = options.algorithm == "auto" && !problem.opaque && watch.ranks == nullptr &&
                           (options.device == "cpu" || options.device == "interpreter");
  const int cores = options.threads > 0 ? options.threads : device::available_cores();
  return is_threaded && options.runs.value_or(1) >= cores ? cores : 1;
}

Results run_seeds(const problem::Problem& problem, run::Options& options, device::Device& own, device::Device& shared,
                  run::Watch watch, run::Checkpoint* checkpoint) {
  if (options.algorithm != "auto" && !problem.opaque) {
    watch.bookmark = {checkpoint, "runs"};
    return run_named(problem, options, shared, watch);
  }
  const int runs = options.runs.value_or(1);
  const bool has_a_seed_for_each_rank =
      watch.ranks != nullptr && !problem.opaque && runs >= watch.ranks->place.count && !options.witness;
  Results results =
      has_a_seed_for_each_rank
          ? on_ranks({problem, options, checkpoint, watch.ranks->place.count}, own, watch)
          : on_threads({problem, options, checkpoint, seeds_at_once(problem, options, watch)}, shared, watch);
  if (std::ssize(results) < runs) results.back().stop = run::Stop::interrupted;
  return results;
}

}  // namespace cardumen::solve
