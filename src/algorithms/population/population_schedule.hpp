#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace cardumen::population {

constexpr int kMostGenerations = 2'000'000'000;

/// How long a search may last. Generation 0 is the first population, and is not counted in `generations`.
struct Budget {
  std::optional<std::int64_t> generations{};
  std::optional<std::int64_t> evaluations{};

  /// From the two, each negative if there is no such limit.
  static Budget of_counts(const std::vector<std::int64_t>& counts) {
    auto if_given = [](std::int64_t count) { return count < 0 ? std::nullopt : std::optional(count); };
    return {if_given(counts.at(0)), if_given(counts.at(1))};
  }
};

/// How many candidates each generation evaluates, worked out before the run. A population may shrink in
/// proportion to the evaluations spent, and the last generation is cut to fit the budget.
class PopulationSchedule {
 public:
  /// The population reaches `last_size` at the end of `pace`, which has at least one limit.
  PopulationSchedule(int first_size, int last_size, const Budget& budget, const Budget& pace);

  [[nodiscard]] int capacity() const { return first_size_; }
  [[nodiscard]] bool shrinks() const { return !removal_times_.empty(); }
  [[nodiscard]] int size_at(int generation) const;
  [[nodiscard]] std::int64_t evaluations_through(int generation) const;

  [[nodiscard]] int last_generation() const { return last_generation_; }

  /// How many members of the last generation make a trial.
  [[nodiscard]] int last_count() const { return last_count_; }

  [[nodiscard]] bool ends_in_part() const { return last_count_ < size_at(last_generation_); }

  [[nodiscard]] int trials_at(int generation) const {
    return generation == last_generation_ ? last_count_ : size_at(generation);
  }

  /// The last generation of each member that leaves, in the order of leaving.
  [[nodiscard]] const std::vector<double>& removal_times() const { return removal_times_; }

  /// The length of `pace`.
  [[nodiscard]] double paced_evaluations() const { return paced_evaluations_; }
  [[nodiscard]] int paced_generations() const {
    return last_generation_within(static_cast<std::int64_t>(paced_evaluations_));
  }

 private:
  [[nodiscard]] std::int64_t slots_through(int generation) const;
  [[nodiscard]] int last_generation_within(std::int64_t evaluations) const;

  int first_size_;
  double paced_evaluations_;
  std::vector<double> removal_times_;
  int last_generation_;
  int last_count_;
};

}  // namespace cardumen::population
