#pragma once

#include <algorithm>
#include <cmath>

#include "problem/encoding.hpp"

namespace cardumen::solver {

/// A scale like sinh for a gene whose range reaches towards 0. From position 1 to 0, the size falls by equal factors
/// from the largest in the range, `depth` times by a half in all, and then linearly to 0. A power stands for the
/// exponential, so that the host and every device get the same bits from a few products.
class LogScale {
 public:
  explicit LogScale(int depth) : depth_(depth), rate_(shrunk(std::ldexp(1.0, depth))) {}

  /// The size at which the scale becomes linear; 0 for a gene whose range is too narrow for it.
  [[nodiscard]] double unit(const problem::Encoding& encoding, std::size_t gene) const {
    const double largest = largest_size(encoding, gene);
    return std::max(encoding.lower()[gene], -encoding.upper()[gene]) < largest / 4 ? std::ldexp(largest, -depth_) : 0;
  }
  [[nodiscard]] double rate() const { return rate_; }
  [[nodiscard]] double position(double value, double unit) const {
    return std::copysign(shrunk(std::abs(value) / unit) / rate_, value);
  }
  [[nodiscard]] double value(double position, double unit) const {
    return std::copysign(grown(std::abs(position) * rate_) * unit, position);
  }

  /// (1 + x)^1024 - 1, for a plain or a traced number.
  template <class Number>
  static Number grown(Number x) {
    for (int k = 0; k < kSquarings; ++k) x = x * (x + 2);
    return x;
  }

  static double largest_size(const problem::Encoding& encoding, std::size_t gene) {
    return std::max(-encoding.lower()[gene], encoding.upper()[gene]);
  }

  static constexpr int kDeepest = 1020;

 private:
  static constexpr int kSquarings = 10;

  static double shrunk(double x) {
    for (int k = 0; k < kSquarings; ++k) x /= 1 + std::sqrt(1 + x);
    return x;
  }

  int depth_;
  double rate_;
};

}  // namespace cardumen::solver
