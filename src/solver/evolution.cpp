#include "solver/evolution.hpp"

namespace cardumen::solver {

Evolution::Evolution(const problem::Problem& problem, const Options& options, const RunSettings& run_settings,
                     double work, runtime::Device& device, SearchState& state)
    : state_(state),
      program_(problem, options, run_settings),
      executable_(program_.load_on(device)),
      run_(program_, *executable_),
      work_(work * run_.runs()),
      results_(static_cast<std::size_t>(run_.runs())) {}

/// The host looks at compiled runs after so much work. The clock plays no part in that, so a search that reaches its
/// target ends at the same generation on every device.
bool Evolution::propose() {
  constexpr double kWorkPerLook = 2e7;
  constexpr double kMostGenerationsPerLook = 4096;
  if (is_over()) return false;
  if (program_.evaluation_buffers) {
    run_.ask();
    return true;
  }
  const double affordable = kWorkPerLook / work_ / program_.plan.schedule.size_at(run_.generation());
  run_.advance(
      static_cast<int>(std::clamp(std::min(affordable, run_.generation() + 4.0), 1.0, kMostGenerationsPerLook)));
  return true;
}

void Evolution::accept() {
  if (program_.evaluation_buffers) run_.tell();
  std::int64_t evaluations = 0;
  int batches = 0;
  for (int number = 0; Individual & best : results_) {
    if (const Fitness fitness = run_.fitness(number); best.genes.empty() || fitness < best.fitness) {
      state_.offer(best = {fitness, run_.best_genes(number)});
      last_gain_ = run_.generation();
    }
    evaluations += run_.evaluations(number);
    batches = std::max(batches, run_.last_generation(number++) + 1);
  }
  state_.spend(evaluations - evaluations_, batches - batches_, 0);
  evaluations_ = evaluations;
  batches_ = batches;
}

bool Evolution::is_outdone() {
  constexpr int kGenerationsPerLook = 8;
  constexpr double kLeastSpread = 1e-2;
  const Fitness& best = results_[0].fitness;
  if (!program_.evaluation_buffers || batches_ % kGenerationsPerLook != 0 || best.violation > 0) return false;
  const auto [least, most] = std::ranges::minmax(run_.costs(0));
  return most - least < kLeastSpread * (best.cost - state_.best().fitness.cost);
}

bool Evolution::has_settled() const {
  return run_.generation() - last_gain_ >= default_patience(program_.encoding.dimension()) ||
         static_cast<double>(evaluations_) >= program_.plan.schedule.paced_evaluations();
}

bool Evolution::is_over_budget() const {
  const population::PopulationSchedule& schedule = program_.plan.schedule;
  return schedule.evaluations_through(schedule.last_generation()) * run_.runs() - evaluations_ >
             state_.evaluations_left() ||
         schedule.last_generation() + 1 - batches_ > state_.batches_left();
}

std::int64_t Evolution::undefined() {
  std::int64_t total = 0;
  for (int number = 0; number < run_.runs() && batches_ > 0; ++number) total += run_.undefined(number);
  return total;
}

void Evolution::serialize(const Serializer& serializer) {
  run_.serialize(serializer);
  serializer.serialize_each("results", results_, [] { return Individual{}; });
  serializer.serialize("evaluations", evaluations_);
  serializer.serialize("batches", batches_);
  serializer.serialize("last_gain", last_gain_);
}

}  // namespace cardumen::solver
