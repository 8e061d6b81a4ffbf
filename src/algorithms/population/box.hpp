#pragma once

#include "algorithms/population/score.hpp"
#include "compiler/trace/random.hpp"

namespace cardumen::population {

/// The bounds of the genes.
struct Box {
  trace::Numbers lower;
  trace::Numbers upper;

  /// Finite even where the width is not.
  [[nodiscard]] Array half_width() const { return *upper * 0.5 - *lower * 0.5; }
  [[nodiscard]] Array confine(const Array& x) const { return clamp(x, *lower, *upper); }
  [[nodiscard]] Array draw(trace::Random& random) const {
    const Array share = random.uniform((*lower).size());
    return confine(*lower * (1 - share) + *upper * share);
  }
};

}  // namespace cardumen::population
