#pragma once

#include <random>

#include "problem/encoding.hpp"

namespace cardumen::solver {

/// Draws seeds and starting points on the host. The generator is fixed by the C++ standard, and only its raw words are
/// used.
class Starts {
 public:
  Starts(const problem::Encoding& encoding, std::uint64_t seed)
      : encoding_(encoding), spacing_(encoding.spacing()), generator_(seed) {}

  std::uint64_t seed() { return generator_(); }

  /// Evenly over the box.
  std::vector<double> anywhere();
  /// Since bounds are often generous, with each gene shrunk towards 0 by up to a few orders of magnitude.
  std::vector<double> small();
  /// Evenly over a LogScale.
  std::vector<double> logarithmic(int depth);
  /// Some genes with one changed at a time, through its orders of magnitude, down to so many halvings.
  std::vector<std::vector<double>> ladders(const std::vector<double>& genes, int depth);
  /// With all genes moved a little, or a few moved far. Permutations stay as they are.
  std::vector<double> near(std::vector<double> genes);
  [[nodiscard]] std::vector<double> off_the_bounds(std::vector<double> genes) const;

 private:
  double uniform() { return static_cast<double>(generator_() >> 11U) * 0x1p-53; }

  const problem::Encoding& encoding_;
  std::vector<double> spacing_;
  std::mt19937_64 generator_;
};

}  // namespace cardumen::solver
