// The error and gamma functions, to about 12 digits (Abramowitz and Stegun, 1964, chapters 6 and 7).
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include "compiler/trace/elementary/elementary.hpp"

namespace cardumen::trace {
namespace {

constexpr double kSeriesEnd = 2.5;
constexpr double kInverseRootPi = std::numbers::inv_sqrtpi;

/// Their 7.1.6.
Value erf_near_zero(Value x) {
  constexpr int kTerms = 38;
  Value total = x.like(1);
  for (int k = kTerms; k > 0; --k) total = fma(total, (x * x) * (2.0 / (2 * k + 1)), 1);
  return total * x * exp(-(x * x)) * (2 * kInverseRootPi);
}

/// Their 7.1.14, from the bottom up, as a ratio that needs one division.
Value erfc_far_out(Value size) {
  constexpr int kTerms = 44;
  const Value inverse = 1 / (size * size);
  Value above = size.like(1);
  Value below = above;
  for (int k = kTerms; k > 0; --k) below = std::exchange(above, fma(below, inverse * (k / 2.0), above));
  return exp(-(size * size)) * below * kInverseRootPi / (above * size);
}

}  // namespace

Value erf(Value x) { return select(abs(x) < kSeriesEnd, erf_near_zero(x), copysign(1 - erfc_far_out(abs(x)), x)); }

Value erfc(Value x) {
  const Value tail = erfc_far_out(abs(x));
  return select(abs(x) < kSeriesEnd, 1 - erf_near_zero(x), select(x > 0, tail, 2 - tail));
}

/// Their 6.1.40 after the recurrence, and below 0 their 6.1.17.
Value lgamma(Value x) {
  // Of Stirling's series, from the last: B(2k) / (2k (2k - 1)).
  constexpr std::array kStirling{1.0 / 156, -691.0 / 360360, 1.0 / 1188, -1.0 / 1680, 1.0 / 1260, -1.0 / 360, 1.0 / 12};
  constexpr int kStirlingStart = 9;
  constexpr double kLogOfRootTwoPi = 0.918938533204672741780;
  const Value positive = select(x < 0, 1 - x, x);
  const Value is_small = positive < kStirlingStart;
  Value shift = positive;
  for (int k = 1; k < kStirlingStart; ++k) shift = shift * (positive + k);
  const Value z = select(is_small, positive + kStirlingStart, positive);
  Value series = x.like(0);
  for (const double coefficient : kStirling) series = fma(series, 1 / (z * z), coefficient);
  const Value logarithm =
      (z - 0.5) * (log(z) - 1) + (kLogOfRootTwoPi - 0.5) + series / z - log(select(is_small, shift, 1));
  const Value reflected = log(std::numbers::pi / abs(sin(std::numbers::pi * (x - rint(x))))) - logarithm;
  return select(x < 0, select(x == -HUGE_VAL, HUGE_VAL, reflected), select((x == 1) | (x == 2), 0, logarithm));
}

Value tgamma(Value x) {
  const Value is_whole = floor(x) == x;
  const Value rough = exp(lgamma(x));
  const Value size = select(x == 0, copysign(rough, x), select(is_whole, rint(rough), rough));
  return select((x < 0) & is_whole, NAN, select((x < 0) & (mod(floor(x), x.like(2)) == 1), -size, size));
}

}  // namespace cardumen::trace
