#include <cmath>

#include "compiler/trace/elementary/elementary.hpp"
#include "compiler/trace/elementary/extended.hpp"

namespace cardumen::trace {
namespace {

/// Each step of `truncated_remainder` removes a float's worth of bits from the quotient.
constexpr int kMostRemainderSteps = 48;

/// C's fmod, which is exact: a - qb is a float whenever q is a / b rounded, to a float or to a whole number.
Value truncated_remainder(Value a, Value b) {
  return function("fmod", a, b, [](Value a, Value b) {
    const Value size = abs(b);
    const double far = std::ldexp(1.0, Format::of(a).bias - 1);
    const Value start = abs(a);
    const Value rest = loop(kMostRemainderSteps, Values{start}, [&](Value /*step*/, const Values& state) {
      Value divisor = size;
      for (int k = 0; k < 2; ++k) {
        const Value overflows = abs(state[0] / divisor) == kInfinity;
        divisor = select(overflows, divisor * far, divisor);
      }
      const Value next = fma(-trunc(state[0] / divisor), divisor, state[0]);
      return Values{next, !(abs(next) >= size)};
    })[0];
    const Value is_over = rest < 0;
    const Value positive = select(is_over, rest + size, rest);
    return copysign(select(start < size, start, positive), a);
  });
}

/// Whether C's remainder has the sign opposite to NumPy's.
Value needs_wrapping(Value remainder, Value b) {
  const Value is_nonzero = remainder != 0;
  const Value is_below_zero = remainder < 0;
  return is_nonzero & (is_below_zero ^ (b < 0));
}

}  // namespace

/// A function of its own, so that it has a derivative.
Value copysign(Value magnitude, Value sign) {
  return function("copysign", magnitude, sign, [](Value size, Value other) {
    return bitcast(bitcast(abs(size)) | (bitcast(other) & bitcast(other.like(-0.0))));
  });
}

Value ceil(Value x) { return -floor(-x); }

Value trunc(Value x) { return copysign(floor(abs(x)), x); }

Value sign(Value x) {
  const Value unit = copysign(x.like(1), x);
  const Value size = abs(x);
  return select(size > 0, unit, size);
}

Value minimum(Value a, Value b) {
  const Value usual = lesser(a, b);
  return select(is_nan(a), a, usual);
}

Value maximum(Value a, Value b) {
  const Value usual = greater(a, b);
  return select(is_nan(a), a, usual);
}

Value mod(Value a, Value b) {
  const Value remainder = truncated_remainder(a, b);
  const Value wraps = needs_wrapping(remainder, b);
  return copysign(select(wraps, remainder + b, remainder), b);
}

Value floor_divide(Value a, Value b) {
  const Value remainder = truncated_remainder(a, b);
  const Value wraps = needs_wrapping(remainder, b).to(a.type());
  const Value quotient = (a - remainder) / b - wraps;
  // The quotient is whole but for rounding. Halves go down, as in NumPy.
  const Value below = floor(quotient);
  const Value whole = below + (quotient - below > 0.5).to(a.type());
  const Value plain = a / b;
  const Value with_sign = copysign(whole, plain);
  return select(b == 0, plain, with_sign);
}

}  // namespace cardumen::trace
