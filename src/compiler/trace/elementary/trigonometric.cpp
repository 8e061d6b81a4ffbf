#include <cmath>
#include <numbers>

#include "compiler/trace/buffer.hpp"
#include "compiler/trace/elementary/elementary.hpp"
#include "compiler/trace/elementary/extended.hpp"

namespace cardumen::trace {
namespace {

/// An angle as a number of quarter turns, in the low bits of `quarters`, plus a rest of at most about pi / 4.
struct Angle {
  Extended rest;
  Value quarters;
};

/// The 32-bit words, highest first, of the fraction of x / (2 pi) (Payne and Hanek, 1983). With x = m 2^e,
/// the bits of 1 / (2 pi) before the e-th add only whole turns, so a short window of them is enough.
Values fraction_of_turn(Value x) {
  const Format format = Format::of(x);
  const std::size_t words = x.type() == Type::f32 ? 3 : 6;
  const double unit = std::ldexp(1.0, format.fraction_bits);
  const Value bits = bitcast(abs(x));
  const Value m = (bits & (unit - 1)) | unit;
  Values digits{m.to(Type::u32)};
  if (x.type() == Type::f64) digits.push_back((m >> 32).to(Type::u32));

  const Value exponent = (bits >> format.fraction_bits).to(Type::u32).to(Type::i32);
  const Value start = greater(exponent + (64 - format.bias - format.fraction_bits), 0);
  const Value shift = (start & 31).to(Type::u32);
  Values window;
  for (std::size_t k = 0; k < words; ++k) {
    const Value high = look_up("inverse_turn", kInverseTurn, (start >> 5) + k) << shift;
    const Value low = look_up("inverse_turn", kInverseTurn, (start >> 5) + (k + 1)) >> 1;
    window.push_back(high | (low >> (31 - shift)));
  }

  Values product = window;
  Value column = constant(Type::u64, 0);
  for (std::size_t k = words; k-- > 0; column = column >> 32) {
    for (std::size_t d = 0; d < digits.size(); ++d) {
      if (k + d < words) column = column + (digits[d] * window[k + d]).to(Type::u64);
      if (k + d + 1 < words) column = column + mul_high(digits[d], window[k + d + 1]).to(Type::u64);
    }
    product[k] = column.to(Type::u32);
  }
  return product;
}

/// The two parts of the rest, then the quarter turns.
Values reduce_huge(Value x) {
  Values words = fraction_of_turn(x);
  const Value quarters = (words[0] + (1U << 29U)) >> 30;
  words[0] = words[0] - (quarters << 30);
  // Half a word is exact in either precision. The first half carries the sign.
  Extended turns = abs(x) * 0;  // NaN for an infinite x
  for (int k = 0; k < std::min(4, static_cast<int>(words.size())); ++k) {
    const Value word = words[static_cast<std::size_t>(k)];
    const Value high = k == 0 ? word.to(Type::i32) >> 16 : (word >> 16).to(Type::i32);
    turns = turns + Extended(high.to(x.type()) * std::ldexp(1.0, -32 * k - 16));
    turns = turns + Extended((word & 0xFFFF).to(Type::i32).to(x.type()) * std::ldexp(1.0, -32 * k - 32));
  }
  const Extended rest = turns * Extended::constant(x, Format::of(x).coefficients.half_pi, 4);
  return {rest.high, rest.low, quarters.to(bitcast(x).type())};
}

/// Reduces |x|: by subtracting three parts of pi / 2 (Cody and Waite, 1980) while those are enough.
Angle reduce(Value x, bool extended) {
  const Format format = Format::of(x);
  const std::vector<double>& half_pi = format.coefficients.half_pi;
  const Value size = abs(x);
  const Value rounded = fma(size, 2 / std::numbers::pi, format.rounder());
  const Value n = rounded - format.rounder();
  const Value near = fma(n, -half_pi[0], size);
  Values parts{fma(n, -half_pi[2], fma(n, -half_pi[1], near)), bitcast(rounded)};
  if (extended) {
    const Extended closer = exact_product(n, x.like(-half_pi[1])) + near;
    const Extended rest = closer + n * -half_pi[2];
    parts = {rest.high, parts[1], rest.low};
  }
  parts = unless_rarely(size > (x.type() == Type::f32 ? 0x1p15 : 0x1p30), parts, [&] {
    const auto body = [](const Values& argument) { return reduce_huge(argument[0]); };
    const Values huge = call("reduce_huge", {size}, body, /*rare=*/true);
    return extended ? Values{huge[0], huge[2], huge[1]} : Values{huge[0], huge[2]};
  });
  return {extended ? Extended(parts[0], parts[2]) : Extended(parts[0]), parts[1]};
}

Value sine_tail(Value r) { return polynomial(r * r, Format::of(r).coefficients.sin); }
Value cosine_tail(Value r) { return polynomial(r * r, Format::of(r).coefficients.cos); }

/// The sine of the angle, after turning it by some more quarters.
Value sine(const Angle& angle, int more_quarters) {
  const Value r = angle.rest.high;
  const Value square = r * r;
  const Value cube = square * r;
  const Value sin_r = fma(cube, sine_tail(r), r);
  const Value cos_r = fma(square, cosine_tail(r), 1);
  const Value quarters = angle.quarters + more_quarters;
  const Value magnitude = bitcast(select((quarters & 1) == 0, sin_r, cos_r));
  return bitcast(magnitude ^ ((quarters >> 1) << Format::of(r).sign_bit()));
}

Value times_sign_of(Value y, Value x) {
  const Value sign = bitcast(x) & bitcast(x.like(-0.0));
  return bitcast(bitcast(y) ^ sign);
}

}  // namespace

Value sin(Value x) {
  return function("sin", x, [](Value x) { return times_sign_of(sine(reduce(x, false), 0), x); });
}

Value cos(Value x) {
  return function("cos", x, [](Value x) { return sine(reduce(x, false), 1); });
}

Values sin_and_cos_of_turns(Value turns) {
  return call("sin_and_cos_of_turns", {turns}, [](const Values& argument) {
    const double rounder = Format::of(argument[0]).rounder();
    const Value rounded = fma(argument[0], 4, rounder);
    const Angle angle{fma(argument[0], 4, rounder - rounded) * (std::numbers::pi / 2), bitcast(rounded)};
    return Values{sine(angle, 0), sine(angle, 1)};
  });
}

Value tan(Value x) {
  return function("tan", x, [](Value x) {
    const auto [rest, quarters] = reduce(x, true);
    const Value r = rest.high;
    const Value square = r * r;
    const Value cube = square * r;
    const Value sine_rest = fma(cube, sine_tail(r), rest.low);
    const Extended sin_r = ordered_sum(r, sine_rest);
    const Value cosine_correction = -r * rest.low;
    const Extended cos_r = ordered_sum(x.like(1), fma(square, cosine_tail(r), cosine_correction));
    const Value is_even = (quarters & 1) == 0;
    const Extended numerator = select(is_even, sin_r, -cos_r);
    return times_sign_of((numerator / select(is_even, cos_r, sin_r)).high, x);
  });
}

}  // namespace cardumen::trace
