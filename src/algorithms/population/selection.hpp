#pragma once

#include "algorithms/population/pool.hpp"
#include "algorithms/population/population.hpp"

namespace cardumen::population {

/// The state of a search of several objectives, and the stage that chooses its survivors. A row of outcomes is a
/// violation and then the costs.
struct Selection {
  /// The places in `notes`. The selector's memory comes last.
  enum Note : std::uint8_t { kMembers, kFirstViolation, kMemorySize, kMemory };

  /// As with one objective, equalities are tolerated a violation that halves so often in this share of the run.
  static constexpr double kEpsilonHalvings = 36;
  static constexpr double kRelaxedShare = 0.7;

  Selection(const Stages& stages, const Population& population, int objectives, bool is_relaxed, Type real,
            const PopulationSchedule& schedule, std::uint64_t seed);

  /// For the step.
  void note(Value index, const Score& exact, const trace::Values& costs) const;

  [[nodiscard]] runtime::Launch add_stage(ir::Module& module, const Selector& selector) const;

  [[nodiscard]] double progress_at(int generation) const { return std::min(1.0 * generation / paced_generations, 1.0); }

  /// The violation that is tolerated. `first_violation` is the lower quartile of those of generation 0.
  [[nodiscard]] double epsilon_at(int generation, double first_violation) const;

  /// A trial that gave NaN has infinite costs.
  template <class Real>
  static void append(std::span<const Real> outcome, pareto::Reals& violations, pareto::Points& costs) {
    violations.push_back(outcome[0]);
    for (const Real cost : outcome.subspan(1)) costs.costs.push_back(std::isinf(outcome[0]) ? HUGE_VAL : cost);
  }

  /// The numbers in `notes`: room for an ideal point, a nadir and an extreme point for each objective.
  [[nodiscard]] int note_count() const { return kMemory + objectives * (objectives + 2); }

  int objectives;
  int slots;
  Type real;
  bool is_relaxed;
  int paced_generations;
  int last_generation;
  int last_count;
  std::uint64_t seed;

  trace::Vector stop_flag;
  trace::Vector rows;
  trace::Vector trial_rows;
  trace::Matrix trials;

  // `solver::FrontState` saves these.
  trace::Matrix members;
  trace::Vector notes;

 private:
  void choose(const ir::HostStage::Call& call, const Selector& selector) const;
};

}  // namespace cardumen::population
