#include "solver/run/front_state.hpp"

#include <utility>

namespace cardumen::solver {
namespace {

using pareto::Points;
using pareto::Reals;
using population::Selection;

/// With no budget, a search stops when so many looks in a row have found less gain in hypervolume than this share.
constexpr int kQuietLooks = 3;
constexpr double kLeastGain = 1e-3;

constexpr std::int64_t kStepsForALook = 4'000'000;

}  // namespace

FrontState::FrontState(const SearchProgram& program, runtime::Executable& executable, int run)
    : program_(program),
      selection_(*program.selection),
      executable_(executable),
      run_(run),
      members_{.costs = {program.problem.objectives()}},
      reference_(program.problem.reference_costs(program.options.reference)),
      best_front_{members_.costs.objectives} {}

std::optional<int> FrontState::generations_per_look(const SearchProgram& program) {
  const std::optional<int>& patience = program.plan.stop_criteria.patience;
  return program.selection && patience ? std::optional(*patience / kQuietLooks + 1) : std::nullopt;
}

std::vector<double> FrontState::read(ir::BufferId buffer, std::int64_t first, std::int64_t count) {
  return executable_.read_numbers(buffer, program_.module->start_of(buffer, run_) + static_cast<std::uint64_t>(first),
                                  static_cast<std::uint64_t>(count));
}

void FrontState::read_outcomes(const trace::Matrix& outcomes, int count) {
  const Points rows{outcomes.columns(), read(outcomes.id(), 0, std::int64_t{count} * outcomes.columns())};
  members_.violations.clear();
  members_.costs.costs.clear();
  for (int k = 0; k < count; ++k) Selection::append(rows[k], members_.violations, members_.costs);
}

void FrontState::choose_reference() {
  if (!reference_.empty()) return;
  read_outcomes(selection_.trials, program_.plan.schedule.trials_at(0));
  reference_ = pareto::reference_beyond(members_.costs);
}

FrontState& FrontState::at(int generation) {
  if (std::exchange(generation_, generation) == generation) return *this;
  const Reals notes = read(selection_.notes.id(), 0, selection_.note_count());
  const auto members = static_cast<int>(notes[Selection::kMembers]);
  first_violation_ = notes[Selection::kFirstViolation];
  memory_.assign(notes.begin() + Selection::kMemory, notes.end());
  memory_.resize(static_cast<std::size_t>(notes[Selection::kMemorySize]));
  read_outcomes(selection_.members, members);
  const Reals rows = read(selection_.rows.id(), std::int64_t{generation % 2} * selection_.slots, members);
  rows_.assign(rows.begin(), rows.end());
  return *this;
}

void FrontState::write_members() {
  auto write = [&](ir::BufferId buffer, const Reals& numbers) {
    if (numbers.empty()) return;
    executable_.write(buffer, program_.module->start_of(buffer, run_) * sizeof(double),
                      std::as_bytes(std::span(numbers)));
  };
  Reals notes{static_cast<double>(members_.costs.size()), first_violation_, static_cast<double>(memory_.size())};
  notes.insert(notes.end(), memory_.begin(), memory_.end());
  write(selection_.notes.id(), notes);
  Reals outcomes;
  for (int member = 0; const double violation : members_.violations) {
    outcomes.push_back(violation);
    std::ranges::copy(members_.costs[member++], std::back_inserter(outcomes));
  }
  write(selection_.members.id(), outcomes);
}

/// A front is held against the best one before it, below a reference just beyond the two.
bool FrontState::has_settled() {
  const Points now = members_.costs.subset(members_.front());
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
  const double epsilon = selection_.epsilon_at(generation_, first_violation_);
  return quiet_looks_ >= kQuietLooks && std::ranges::none_of(members_.violations, [&](double violation) {
           return violation > 0 && violation <= epsilon;
         });
}

Fitness FrontState::fitness() const {
  const double least = *std::min_element(members_.violations.begin(), members_.violations.end());
  if (std::isinf(least)) return {least, least};
  return {least, -pareto::hypervolume(members_.costs.subset(members_.front()), reference_, kStepsForALook).value};
}

void FrontState::serialize(const Serializer& serializer) {
  serializer.serialize("costs", members_.costs.costs);
  serializer.serialize("violations", members_.violations);
  serializer.serialize("rows", rows_);
  serializer.serialize("memory", memory_);
  serializer.serialize("reference", reference_);
  serializer.serialize("first_violation", first_violation_);
  serializer.serialize("best_front", best_front_.costs);
  serializer.serialize("quiet_looks", quiet_looks_);
  if (serializer.is_loading()) write_members();
}

}  // namespace cardumen::solver
