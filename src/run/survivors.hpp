#pragma once

#include "run/blueprint.hpp"
#include "run/result.hpp"

namespace cardumen::run {

/// The host's part of one run with several objectives: the members' costs, and which rows of genes they have.
class Survivors {
 public:
  Survivors(const Blueprint& blueprint, int run);

  /// Takes in a generation's trials, and tells the device the next members and the rows that are free.
  /// Returns whether the front has stopped improving.
  bool renew(device::Executable& executable, int generation);

  /// The least violation and, as a cost, the hypervolume below a reference that is the same for the whole run.
  [[nodiscard]] Merit merit() const;

  /// The feasible members that no other dominates.
  [[nodiscard]] pareto::Indices front() const;

  /// Of the front, the one nearest to the best of every objective. With no front, the least violating.
  [[nodiscard]] int compromise() const;

  [[nodiscard]] const pareto::Points& costs() const { return costs_; }
  [[nodiscard]] double violation(int member) const { return violations_[static_cast<std::size_t>(member)]; }
  [[nodiscard]] int row(int member) const { return rows_[static_cast<std::size_t>(member)]; }

  void keep(const Snapshot& snapshot);

 private:
  void take_in(device::Executable& executable, int generation);
  [[nodiscard]] pareto::Reals forgiven(double progress) const;
  void send(device::Executable& executable, int generation);
  bool has_settled(int generation);

  const Blueprint& blueprint_;
  int run_;
  pareto::Points costs_;
  pareto::Reals violations_;
  pareto::Indices rows_;
  pareto::Indices trial_rows_;
  pareto::Reals memory_;
  pareto::Reals reference_;
  double first_violation_ = 0;
  pareto::Points best_front_;
  int quiet_looks_ = 0;
};

}  // namespace cardumen::run
