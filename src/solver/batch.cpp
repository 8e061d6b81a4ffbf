#include "solver/batch.hpp"

namespace cardumen::solver {
namespace {

/// The host looks at the runs after each stretch of about this much work. The clock plays no part in that, so
/// the first run to reach a target ends the others at the same generation on every device.
constexpr double kWorkPerStretch = 2e7;
constexpr double kLongestStretch = 4096;

}  // namespace

std::vector<Individual> run_batch(const problem::Problem& problem, Options options, Batch batch,
                                  runtime::Device& device, SearchState& state, Logbook& logbook) {
  const std::optional<Serializer> unfinished = logbook.unfinished();
  if (state.evaluations_left() < batch.runs * batch.evaluations) {
    batch.runs = static_cast<int>(std::max<std::int64_t>(state.evaluations_left() / batch.evaluations, 1));
    batch.evaluations = std::min(batch.evaluations, state.evaluations_left());
  }
  std::int64_t most_generations = state.generations_left();
  auto keep_sizes = [&](const Serializer& serializer) {
    serializer.serialize("runs", batch.runs);
    serializer.serialize("evaluations", batch.evaluations);
    serializer.serialize("generations", most_generations);
  };
  if (unfinished) keep_sizes(*unfinished);
  options.pace.reset();
  options.algorithm = batch.algorithm;
  options.population = batch.population;
  options.runs = batch.runs;
  options.evaluations = batch.evaluations;
  options.generations = most_generations;
  const SearchProgram program(problem, options, {batch.stop_criteria});
  const auto executable = program.load_on(device);
  Run run(program, *executable);

  const double work = batch.work_per_evaluation * batch.runs;
  std::vector<Individual> finds(static_cast<std::size_t>(batch.runs));
  std::int64_t evaluations = 0;
  auto serialize = [&](const Serializer& serializer) {
    keep_sizes(serializer);
    serializer.serialize("spent", evaluations);
    state.keep_finds(serializer, finds);
    run.serialize(serializer.part("run"));
  };
  if (unfinished) serialize(*unfinished);
  while (run.generation() < 0 ||
         !(run.is_over() || logbook.pause(state.must_stop(evaluations, run.generation()), serialize))) {
    const int size = program.plan.schedule.size_at(run.generation());
    run.advance(static_cast<int>(
        std::clamp(std::min(kWorkPerStretch / work / size, run.generation() + 4.0), 1.0, kLongestStretch)));
    evaluations = 0;
    for (int number = 0; Individual & find : finds) {
      if (const Fitness fitness = run.fitness(number); find.genes.empty() || fitness < find.fitness) {
        state.offer(find = {fitness, run.best_genes(number)});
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
  state.spend(evaluations, generations, undefined);
  state.add_to_fingerprint(run.fingerprint());
  return finds;
}

}  // namespace cardumen::solver
