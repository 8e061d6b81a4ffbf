#include "solver/search_state.hpp"

#include <utility>

namespace cardumen::solver {

std::int64_t SearchState::evaluations_left() const {
  return options_.evaluations.value_or(std::numeric_limits<std::int64_t>::max()) - evaluations_;
}

std::int64_t SearchState::generations_left() const {
  return options_.generations ? *options_.generations - generations_ : population::kMostGenerations;
}

void SearchState::spend(std::int64_t evaluations, std::int64_t generations, std::int64_t undefined) {
  evaluations_ += evaluations;
  generations_ += generations;
  undefined_ += undefined;
}

void SearchState::offer(const Individual& find) {
  if (best_.genes.empty() || find.fitness < best_.fitness) best_ = find;
}

bool SearchState::must_stop(std::int64_t pending_evaluations, std::int64_t pending_generations) {
  if (stop_ || best_.genes.empty() || is_replaying) return stop_.has_value();
  const Fitness& fitness = best_.fitness;
  if (const std::int64_t spent = evaluations_ + pending_evaluations;
      monitor_.observe && std::exchange(observed_, spent) < spent) {
    monitor_.observe({generations_ + pending_generations, spent, fitness, [&] { return encoding_.decode(best_.genes); },
                      monitor_.clock.seconds()});
  }
  const bool is_defined = fitness.cost < std::numeric_limits<double>::infinity();
  if (options_.target && fitness.violation == 0 && is_defined && fitness.cost <= problem_.cost_of(*options_.target)) {
    stop_ = Stop::target;
  } else if (evaluations_left() == 0) {
    stop_ = Stop::evaluations;
  } else if (generations_left() == 0) {
    stop_ = Stop::generations;
  } else {
    stop_ = monitor_.reason_to_stop();
  }
  monitor_.report([&] {
    return Progress{monitor_.clock.seconds(), evaluations_ + pending_evaluations, fitness, std::nullopt};
  });
  return stop_.has_value();
}

void SearchState::note_ordinary_cost(double cost) {
  if (std::isnan(ordinary_cost_) && std::abs(cost) < population::largest_finite(options_.precision)) {
    ordinary_cost_ = cost;
  }
}

bool SearchState::agree(const Individual& a, const Individual& b) const {
  if (a.genes.empty() || b.genes.empty() || (a.fitness.violation == 0) != (b.fitness.violation == 0)) return false;
  const bool is_single = options_.precision == ir::Type::f32;
  const double digits = is_single ? 1e-4 : 1e-7;
  const double x = a.fitness.violation > 0 ? a.fitness.violation : a.fitness.cost;
  const double y = a.fitness.violation > 0 ? b.fitness.violation : b.fitness.cost;
  const double size = std::min(std::abs(x), std::abs(y));
  const double drop =
      !std::isnan(ordinary_cost_) && a.fitness.violation == 0 ? std::abs(ordinary_cost_ - std::min(x, y)) : size;
  const double rounding = (is_single ? 1e-6 : 1e-15) * size + (is_single ? 1e-11 : 1e-20) * drop;
  if (x == y || std::abs(x - y) <= digits * std::min(size, drop) + rounding) return true;
  for (std::size_t k = 0; k < a.genes.size(); ++k) {
    const double reach =
        std::min(encoding_.half_width(k), 1e3 * std::max({std::abs(a.genes[k]), std::abs(b.genes[k]), 1e-3}));
    if (!(std::abs(a.genes[k] - b.genes[k]) <= digits * reach)) return false;
  }
  return true;
}

RunResult SearchState::result(Stop otherwise) const {
  return {.seed = *options_.seed,
          .best = solution_at(problem_, encoding_, best_.genes, best_.fitness),
          .generations = generations_,
          .evaluations = evaluations_,
          .undefined = undefined_,
          .stop = stop_.value_or(otherwise),
          .fingerprint = Hash()
                             .add(trail_)
                             .add(std::as_bytes(std::span(best_.genes)))
                             .add(std::to_string(evaluations_))
                             .short_digest()};
}

void SearchState::keep_finds(const Serializer& serializer, std::vector<Individual>& finds) const {
  serializer.serialize_each("finds", finds, [] { return Individual{}; });
  for (const Individual& find : finds) serializer.check_size("finds", is_whole(find));
}

bool SearchState::is_whole(const Individual& find) const {
  return find.genes.empty() ? std::isinf(find.fitness.cost) : std::ssize(find.genes) == encoding_.dimension();
}

void SearchState::serialize(const Serializer& serializer) {
  best_.serialize(serializer.part("best"));
  serializer.check_size("best", is_whole(best_));
  serializer.serialize("evaluations", evaluations_);
  serializer.serialize("generations", generations_);
  serializer.serialize("undefined", undefined_);
  serializer.serialize("ordinary_cost", ordinary_cost_);
  if (evaluations_left() < 0 || generations_left() < 0) {
    throw InputError(
        "the checkpoint is at {} evaluations and {} generations, which is past this budget; give a larger one",
        evaluations_, generations_);
  }
}

}  // namespace cardumen::solver
