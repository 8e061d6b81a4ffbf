#include "solve/ledger.hpp"

#include <utility>

namespace cardumen::solve {

std::int64_t Ledger::evaluations_left() const {
  return options_.evaluations.value_or(std::numeric_limits<std::int64_t>::max()) - evaluations_;
}

std::int64_t Ledger::generations_left() const {
  return options_.generations ? *options_.generations - generations_ : population::kMostGenerations;
}

void Ledger::spend(std::int64_t evaluations, std::int64_t generations, std::int64_t undefined) {
  evaluations_ += evaluations;
  generations_ += generations;
  undefined_ += undefined;
}

void Ledger::offer(const Find& find) {
  if (best_.genes.empty() || find.merit < best_.merit) best_ = find;
}

bool Ledger::must_stop(std::int64_t pending_evaluations, std::int64_t pending_generations) {
  if (stop_ || best_.genes.empty() || is_replaying) return stop_.has_value();
  const run::Merit& merit = best_.merit;
  if (const std::int64_t spent = evaluations_ + pending_evaluations;
      watch_.observe && std::exchange(observed_, spent) < spent) {
    watch_.observe({generations_ + pending_generations, spent, merit, [&] { return encoding_.decode(best_.genes); },
                    watch_.clock.seconds()});
  }
  const bool is_defined = merit.cost < std::numeric_limits<double>::infinity();
  if (options_.target && merit.violation == 0 && is_defined && merit.cost <= problem_.cost_of(*options_.target)) {
    stop_ = run::Stop::target;
  } else if (evaluations_left() == 0) {
    stop_ = run::Stop::evaluations;
  } else if (generations_left() == 0) {
    stop_ = run::Stop::generations;
  } else {
    stop_ = watch_.reason_to_stop();
  }
  watch_.report([&] {
    return run::Progress{watch_.clock.seconds(), evaluations_ + pending_evaluations, merit, std::nullopt};
  });
  return stop_.has_value();
}

void Ledger::note_ordinary_cost(double cost) {
  if (std::isnan(ordinary_cost_) && std::abs(cost) < population::largest_finite(options_.precision)) {
    ordinary_cost_ = cost;
  }
}

bool Ledger::agree(const Find& a, const Find& b) const {
  if (a.genes.empty() || b.genes.empty() || (a.merit.violation == 0) != (b.merit.violation == 0)) return false;
  const bool is_single = options_.precision == ir::Type::f32;
  const double digits = is_single ? 1e-4 : 1e-7;
  const double x = a.merit.violation > 0 ? a.merit.violation : a.merit.cost;
  const double y = a.merit.violation > 0 ? b.merit.violation : b.merit.cost;
  const double size = std::min(std::abs(x), std::abs(y));
  const double drop =
      !std::isnan(ordinary_cost_) && a.merit.violation == 0 ? std::abs(ordinary_cost_ - std::min(x, y)) : size;
  const double rounding = (is_single ? 1e-6 : 1e-15) * size + (is_single ? 1e-11 : 1e-20) * drop;
  if (x == y || std::abs(x - y) <= digits * std::min(size, drop) + rounding) return true;
  for (std::size_t k = 0; k < a.genes.size(); ++k) {
    const double reach =
        std::min(encoding_.half_width(k), 1e3 * std::max({std::abs(a.genes[k]), std::abs(b.genes[k]), 1e-3}));
    if (!(std::abs(a.genes[k] - b.genes[k]) <= digits * reach)) return false;
  }
  return true;
}

run::RunResult Ledger::result(run::Stop otherwise) const {
  return {.seed = *options_.seed,
          .best = run::solution_at(problem_, encoding_, best_.genes, best_.merit),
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

void Ledger::keep_finds(const Snapshot& snapshot, std::vector<Find>& finds) const {
  snapshot.keep_each("finds", finds, [] { return Find{}; });
  for (const Find& find : finds) snapshot.check_size("finds", is_whole(find));
}

bool Ledger::is_whole(const Find& find) const {
  return find.genes.empty() ? std::isinf(find.merit.cost) : std::ssize(find.genes) == encoding_.dimension();
}

void Ledger::keep(const Snapshot& snapshot) {
  best_.keep(snapshot.part("best"));
  snapshot.check_size("best", is_whole(best_));
  snapshot.keep("evaluations", evaluations_);
  snapshot.keep("generations", generations_);
  snapshot.keep("undefined", undefined_);
  snapshot.keep("ordinary_cost", ordinary_cost_);
  if (evaluations_left() < 0 || generations_left() < 0) {
    throw InputError(
        "the checkpoint is at {} evaluations and {} generations, which is past this budget; give a larger one",
        evaluations_, generations_);
  }
}

}  // namespace cardumen::solve
