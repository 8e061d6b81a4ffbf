#include <numbers>

#include "compiler/trace/elementary/elementary.hpp"
#include "compiler/trace/elementary/extended.hpp"

namespace cardumen::trace {
namespace {

/// atan(t) for t in [0, 1]. Above tan(pi / 8), the angle is measured from pi / 4.
Extended octant_angle(const Extended& t) {
  const Value like = t.high;
  const Coefficients& constants = Format::of(like).coefficients;
  const Value is_high = t.high > std::numbers::sqrt2 - 1;
  const Extended below = t - like.like(1);
  const Extended u = select(is_high, below / (t + like.like(1)), t);
  const Value square = u.high * u.high;
  const Value tail = polynomial(square, constants.atan);
  const Extended angle = ordered_sum(u.high, fma(square * u.high, tail, u.low));
  return angle + select(is_high, Extended::constant(like, constants.half_pi, 0.5), like.like(0));
}

/// The angle in [0, pi] of the point (x, y), from y >= 0, |x| and the sign of x.
Value angle_of(const Extended& y, const Extended& size_x, Value x_is_negative) {
  const Value like = y.high;
  const std::vector<double>& half_pi = Format::of(like).coefficients.half_pi;
  const Value is_steep = y.high > size_x.high;
  const Extended small = select(is_steep, size_x, y);
  const Extended large = select(is_steep, y, size_x);
  const Value is_infinite = large.high == kInfinity;
  const Value is_degenerate = is_infinite | (large.high == 0);
  const Value limit = (small.high == kInfinity).to(like.type());
  const Extended slope = select(is_degenerate, select(is_nan(small.high), small.high, limit), small / large);
  const Extended octant = octant_angle(slope);
  const Extended quadrant = select(is_steep, Extended::constant(like, half_pi) - octant, octant);
  return select(x_is_negative, (Extended::constant(like, half_pi, 2) - quadrant).high, quadrant.high);
}

Extended other_side(Value x) {
  const Extended square = exact_product(x, x);
  return sqrt(-square + x.like(1));
}

}  // namespace

Value atan2(Value y, Value x) {
  return function("atan2", y, x, [](Value y, Value x) {
    const Value size_y = abs(y);
    const Value size_x = abs(x);
    return copysign(angle_of(size_y, size_x, is_negative(x)), y);
  });
}

Value atan(Value x) { return atan2(x, x.like(1)); }

Value asin(Value x) {
  return function("asin", x, [](Value x) {
    const Extended adjacent = other_side(x);
    const Value size = abs(x);
    return copysign(angle_of(size, adjacent, constant(Type::boolean, 0)), x);
  });
}

Value acos(Value x) {
  return function("acos", x, [](Value x) {
    const Extended opposite = other_side(x);
    const Value size = abs(x);
    return angle_of(opposite, size, x < 0);
  });
}

}  // namespace cardumen::trace
