#pragma once

#include "algorithms/algorithm.hpp"
#include "algorithms/population/prefix_sum.hpp"

namespace cardumen::algorithms {

/// Parents that were beaten lately, kept in the population's spare rows as donors (Zhang and Sanderson, 2009).
/// It holds `archive_ratio` times as many as the population has members, and overwrites its oldest.
class Archive {
 public:
  static Option option(double ratio) {
    return {"archive_ratio", "beaten parents kept as donors, per member", ratio, 0, 10};
  }
  static int rows(const Settings& settings, int population);

  Archive(const Search& search, const Settings& settings);

  /// Parents and archived ones together.
  [[nodiscard]] Value donors() const;
  [[nodiscard]] Array donor(Value index) const;

  /// Adds the stages that take in the beaten parents.
  void add_stages(Search& search, const population::PrefixSum::Test& was_beaten);

  /// Follows those stages, in a stage of one item.
  void advance() const;

 private:
  [[nodiscard]] Value capacity() const;
  [[nodiscard]] Value place_after(Value newcomers) const;

  const Population& population_;
  Parameter ratio_;
  Parameter rows_;
  Vector filled_;
  Vector cursor_;
  std::optional<population::PrefixSum> beaten_;
};

}  // namespace cardumen::algorithms
