#include "compiler/trace/elementary/extended.hpp"

#include <cmath>

#include "compiler/trace/elementary/elementary.hpp"

namespace cardumen::trace {
namespace {

/// A sum that leaves out a constant zero, as the low part of a plain float is.
Value plus(Value a, Value b) { return a.known() == 0 ? b : b.known() == 0 ? a : a + b; }

Value plus_product(Value sum, Value a, Value b) { return a.known() == 0 || b.known() == 0 ? sum : fma(a, b, sum); }

}  // namespace

Format Format::of(Value x) {
  return x.type() == Type::f32 ? Format{23, 127, kSingleCoefficients} : Format{52, 1023, kDoubleCoefficients};
}

double Format::rounder() const { return std::ldexp(1.5, fraction_bits); }

Extended Extended::constant(Value like, const std::vector<double>& parts, double scale) {
  return {like.like(scale * parts[0]), like.like(scale * parts[1])};
}

Extended exact_sum(Value a, Value b) {
  const Value sum = a + b;
  const Value b_taken = sum - a;
  const Value a_left = a - (sum - b_taken);
  return {sum, a_left + (b - b_taken)};
}

Extended ordered_sum(Value large, Value small) {
  const Value sum = large + small;
  return {sum, small - (sum - large)};
}

Extended exact_product(Value a, Value b) {
  const Value product = a * b;
  return {product, fma(a, b, -product)};
}

Extended operator+(const Extended& a, const Extended& b) {
  const Extended sum = exact_sum(a.high, b.high);
  return ordered_sum(sum.high, plus(sum.low, plus(a.low, b.low)));
}

Extended operator-(const Extended& a) { return {-a.high, -a.low}; }

Extended operator-(const Extended& a, const Extended& b) { return a + -b; }

Extended operator*(const Extended& a, const Extended& b) {
  const Extended product = exact_product(a.high, b.high);
  return ordered_sum(product.high, plus_product(plus_product(product.low, a.high, b.low), a.low, b.high));
}

Extended operator/(const Extended& a, const Extended& b) {
  const Value quotient = a.high / b.high;
  const Value remainder = plus(fma(-quotient, b.high, a.high), a.low);
  return ordered_sum(quotient, plus_product(remainder, -quotient, b.low) / b.high);
}

Extended sqrt(const Extended& a) {
  const Value root = sqrt(a.high);
  const Value remainder = plus(fma(-root, root, a.high), a.low);
  const Value correction = remainder / (root + root);
  return {root, select(root > 0, correction, 0)};
}

Extended select(Value test, const Extended& a, const Extended& b) {
  return {select(test, a.high, b.high), select(test, a.low, b.low)};
}

Value polynomial(Value x, const std::vector<double>& coefficients) {
  auto horner = [&](Value at, int first, int step) {
    int k = first + (static_cast<int>(coefficients.size()) - 1 - first) / step * step;
    Value total = x.like(coefficients[static_cast<std::size_t>(k)]);
    for (k -= step; k >= first; k -= step) total = fma(total, at, coefficients[static_cast<std::size_t>(k)]);
    return total;
  };
  if (coefficients.size() < 8) return horner(x, 0, 1);
  // Even and odd powers apart make two chains of half the latency.
  const Value square = x * x;
  const Value odd = horner(square, 1, 2);
  return fma(odd, x, horner(square, 0, 2));
}

Value power_of_two(Value k) {
  const Format format = Format::of(k);
  return bitcast(bitcast(k + (format.rounder() + format.bias)) << format.fraction_bits);
}

Value is_negative(Value x) { return copysign(x.like(1), x) < 0; }

Value function(const std::string& name, Value x, const std::function<Value(Value)>& body) {
  return call(name, {x}, [&](const Values& p) { return Values{body(p[0].named("x"))}; })[0];
}

Value function(const std::string& name, Value x, Value y, const std::function<Value(Value, Value)>& body) {
  return call(name, {x, y}, [&](const Values& p) { return Values{body(p[0], p[1])}; })[0];
}

}  // namespace cardumen::trace
