#include "run/survivors.hpp"

#include "pareto/ranks.hpp"
#include "support/statistics.hpp"

namespace cardumen::run {
namespace {

using pareto::Indices;
using pareto::Points;
using pareto::Reals;

/// As with one objective, equalities are forgiven a violation that halves so often in this share of the run.
constexpr double kAllowanceHalvings = 36;
constexpr double kForgivingShare = 0.7;

/// With no budget, a search stops when so many looks in a row have found less gain in hypervolume than this share.
constexpr int kQuietLooks = 3;
constexpr double kLeastGain = 1e-3;

constexpr std::int64_t kStepsForALook = 4'000'000;

template <class T>
std::vector<T> picked(const std::vector<T>& all, const Indices& chosen) {
  std::vector<T> some;
  some.reserve(chosen.size());
  for (const int index : chosen) some.push_back(all[static_cast<std::size_t>(index)]);
  return some;
}

}  // namespace

Survivors::Survivors(const Blueprint& blueprint, int run)
    : blueprint_(blueprint),
      run_(run),
      costs_{blueprint.problem.objectives()},
      reference_(blueprint.problem.reference_costs(blueprint.options.reference)),
      best_front_{costs_.objectives} {
  for (int seat = 0; seat < blueprint.plan.timetable.capacity(); ++seat) trial_rows_.push_back(2 * seat + 1);
}

bool Survivors::renew(device::Executable& executable, int generation) {
  const population::Plan& plan = blueprint_.plan;
  const int members = costs_.size();
  take_in(executable, generation);
  if (generation == 0) {
    first_violation_ = quartiles_of(violations_).lower;
    if (reference_.empty()) reference_ = pareto::reference_beyond(costs_);
  }
  const double progress = std::min(1.0 * generation / std::max(plan.timetable.paced_generations(), 1), 1.0);
  population::Pool pool{std::move(costs_),
                        forgiven(progress),
                        members,
                        plan.timetable.capacity(),
                        progress,
                        Dice(plan.seed + static_cast<std::uint64_t>(run_), static_cast<std::uint64_t>(generation)),
                        memory_};
  const Indices chosen = blueprint_.selector(pool);
  costs_ = pool.costs.subset(chosen);
  violations_ = picked(violations_, chosen);
  rows_ = picked(rows_, chosen);
  send(executable, generation);
  return has_settled(generation) && forgiven(progress) == violations_;
}

void Survivors::take_in(device::Executable& executable, int generation) {
  const int trials = blueprint_.plan.timetable.trials_at(generation);
  const ir::BufferId buffer = blueprint_.buffers.pool->outcomes;
  const Points outcomes{1 + costs_.objectives,
                        executable.read_numbers(buffer, blueprint_.module->start_of(buffer, run_),
                                                std::uint64_t{1} * trials * (1 + costs_.objectives))};
  for (int trial = 0; trial < trials; ++trial) {
    violations_.push_back(outcomes[trial][0]);
    for (const double cost : outcomes[trial].subspan(1)) {
      costs_.costs.push_back(std::isinf(violations_.back()) ? HUGE_VAL : cost);
    }
  }
  rows_.insert(rows_.end(), trial_rows_.begin(), trial_rows_.begin() + trials);
}

Reals Survivors::forgiven(double progress) const {
  if (!blueprint_.problem.has_equality() || progress >= kForgivingShare || std::isinf(first_violation_)) {
    return violations_;
  }
  const double allowance =
      std::ldexp(first_violation_, -static_cast<int>(kAllowanceHalvings * progress / kForgivingShare));
  Reals left = violations_;
  for (double& violation : left) violation = violation <= allowance ? 0 : violation;
  return left;
}

void Survivors::send(device::Executable& executable, int generation) {
  Indices seated = rows_;
  while (seated.size() < trial_rows_.size()) seated.push_back(seated[seated.size() - rows_.size()]);
  std::vector<char> is_taken(2 * trial_rows_.size());
  for (const int row : rows_) is_taken[static_cast<std::size_t>(row)] = 1;
  for (std::size_t row = 0, seat = 0; seat < trial_rows_.size(); ++row) {
    trial_rows_[seat] = static_cast<int>(row);
    seat += is_taken[row] == 0 ? 1 : 0;
  }
  auto write = [&](ir::BufferId buffer, std::uint64_t first, const Indices& rows) {
    executable.write(buffer, (blueprint_.module->start_of(buffer, run_) + first) * sizeof(int),
                     std::as_bytes(std::span(rows)));
  };
  write(blueprint_.buffers.rows, generation % 2 == 0 ? 0 : seated.size(), seated);
  write(blueprint_.buffers.pool->trial_rows, 0, trial_rows_);
}

/// A front is held against the best one before it, below a reference just beyond the two.
bool Survivors::has_settled(int generation) {
  const std::optional<int>& patience = blueprint_.plan.goals.patience;
  if (!patience || generation % (*patience / kQuietLooks + 1) != 0) return false;
  const Points now = costs_.subset(front());
  Points both = best_front_;
  both.add(now.costs);
  const Reals low = both.least();
  const Reals high = pareto::reference_beyond(both);
  auto volume_of = [&](const Points& front) {
    return pareto::hypervolume(front.scaled(low, high), Reals(low.size(), 1), kStepsForALook).value;
  };
  const bool has_gained = volume_of(now) > (1 + kLeastGain) * volume_of(best_front_);
  if (has_gained) best_front_ = now;
  quiet_looks_ = has_gained || both.size() == 0 ? 0 : quiet_looks_ + 1;
  return quiet_looks_ >= kQuietLooks;
}

Merit Survivors::merit() const {
  const double least = *std::min_element(violations_.begin(), violations_.end());
  if (std::isinf(least)) return {least, least};
  return {least, -pareto::hypervolume(costs_.subset(front()), reference_, kStepsForALook).value};
}

Indices Survivors::front() const {
  Indices feasible = pareto::first_indices(costs_.size());
  std::erase_if(feasible, [&](int member) { return violation(member) > 0; });
  return picked(feasible, pareto::Ranks(costs_.subset(feasible)).front());
}

int Survivors::compromise() const {
  const Indices members = front();
  if (members.empty()) return pareto::sorted_by(violations_)[0];
  const Points own = costs_.subset(members);
  const Points unit = own.scaled(own.least(), own.greatest());
  Reals distances;
  for (int k = 0; k < unit.size(); ++k) distances.push_back(pareto::dot(unit[k], unit[k]));
  return members[static_cast<std::size_t>(pareto::sorted_by(distances)[0])];
}

void Survivors::keep(const Snapshot& snapshot) {
  snapshot.keep("costs", costs_.costs);
  snapshot.keep("violations", violations_);
  snapshot.keep("rows", rows_);
  snapshot.keep_exactly("trial_rows", std::span(trial_rows_));
  snapshot.keep("memory", memory_);
  snapshot.keep("reference", reference_);
  snapshot.keep("first_violation", first_violation_);
  snapshot.keep("best_front", best_front_.costs);
  snapshot.keep("quiet_looks", quiet_looks_);
  const auto objectives = static_cast<std::size_t>(costs_.objectives);
  snapshot.check_size("rows", rows_.size() == violations_.size() && rows_.size() <= trial_rows_.size());
  snapshot.check_size("costs", costs_.costs.size() == rows_.size() * objectives);
  snapshot.check_size("reference", rows_.empty() || reference_.size() == objectives);
  snapshot.check_size("best_front", best_front_.costs.size() % objectives == 0);
}

}  // namespace cardumen::run
