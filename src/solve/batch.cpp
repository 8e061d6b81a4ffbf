#include "solve/batch.hpp"

namespace cardumen::solve {
namespace {

/// The host looks at the runs after each stretch of about this much work. The clock plays no part in that, so
/// the first run to reach a target ends the others at the same generation on every device.
constexpr double kWorkPerStretch = 2e7;
constexpr double kLongestStretch = 4096;

}  // namespace

std::vector<Find> run_batch(const problem::Problem& problem, run::Options options, Batch batch, device::Device& device,
                            Ledger& ledger, Logbook& logbook) {
  const std::optional<Snapshot> unfinished = logbook.unfinished();
  if (ledger.evaluations_left() < batch.runs * batch.evaluations) {
    batch.runs = static_cast<int>(std::max<std::int64_t>(ledger.evaluations_left() / batch.evaluations, 1));
    batch.evaluations = std::min(batch.evaluations, ledger.evaluations_left());
  }
  std::int64_t most_generations = ledger.generations_left();
  auto keep_sizes = [&](const Snapshot& snapshot) {
    snapshot.keep("runs", batch.runs);
    snapshot.keep("evaluations", batch.evaluations);
    snapshot.keep("generations", most_generations);
  };
  if (unfinished) keep_sizes(*unfinished);
  options.pace.reset();
  options.algorithm = batch.algorithm;
  options.population = batch.population;
  options.runs = batch.runs;
  options.evaluations = batch.evaluations;
  options.generations = most_generations;
  const run::Blueprint blueprint(problem, options, {batch.goals});
  const auto executable = blueprint.load_on(device);
  run::Run run(blueprint, *executable);

  const double work = batch.work_per_evaluation * batch.runs;
  std::vector<Find> finds(static_cast<std::size_t>(batch.runs));
  std::int64_t evaluations = 0;
  auto keep = [&](const Snapshot& snapshot) {
    keep_sizes(snapshot);
    snapshot.keep("spent", evaluations);
    ledger.keep_finds(snapshot, finds);
    run.keep(snapshot.part("run"));
  };
  if (unfinished) keep(*unfinished);
  while (run.generation() < 0 ||
         !(run.is_over() || logbook.pause(ledger.must_stop(evaluations, run.generation()), keep))) {
    const int size = blueprint.plan.timetable.size_at(run.generation());
    run.advance(static_cast<int>(
        std::clamp(std::min(kWorkPerStretch / work / size, run.generation() + 4.0), 1.0, kLongestStretch)));
    evaluations = 0;
    for (int number = 0; Find & find : finds) {
      if (const run::Merit merit = run.merit(number); find.genes.empty() || merit < find.merit) {
        ledger.offer(find = {merit, run.best_genes(number)});
      }
      evaluations += run.evaluations(number++);
    }
  }

  int generations = 0;
  std::int64_t undefined = 0;
  for (int number = 0; number < batch.runs; ++number) {
    generations = std::max(generations, run.last_generation(number));
    undefined += run.undefined(number);
  }
  ledger.spend(evaluations, generations, undefined);
  ledger.add_to_fingerprint(run.fingerprint());
  return finds;
}

}  // namespace cardumen::solve
