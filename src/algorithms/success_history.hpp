#pragma once

#include "algorithms/algorithm.hpp"

namespace cardumen::algorithms {

/// The scale factor and crossover rate of one trial. Single precision is plenty for them.
struct ControlParameters {
  Value weight;
  Value crossover_rate;
};

/// Remembers which controls improved members lately, and draws new ones near those (Tanabe and Fukunaga, 2013).
class SuccessHistory {
 public:
  struct Rules {
    int cells;
    double first_weight;
    double first_crossover_rate;
    double inertia = 0;          // the share of a cell that an update keeps
    bool has_bold_cell = false;  // one more cell, fixed at 0.9
    double crossover_spread = 0.1;
    bool weighs_gains = true;          // or else every success counts alike
    bool has_plain_mean_rate = false;  // in place of Lehmer's
  };

  SuccessHistory(const Search& search, const Rules& rules);

  /// A Cauchy weight in (0, 1] and a normal rate in [0, 1], around one cell.
  ControlParameters draw(Random& random) const;

  /// For `propose` and for `accept`.
  void note_controls(Value index, const ControlParameters& controls) const;
  void note_outcome(const Candidate& self, const Candidate& trial) const;

  [[nodiscard]] Value succeeded(Value index) const { return gains_[index] > 0; }

  /// Writes the next cell. For a stage of one item.
  void update() const;

 private:
  const Search& search_;
  Rules rules_;
  Vector weight_cells_;  // less their first value, since state starts as zeros
  Vector rate_cells_;
  Vector next_cell_;
  Vector weights_;
  Vector rates_;
  Vector gains_;
};

}  // namespace cardumen::algorithms
