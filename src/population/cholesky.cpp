#include "population/cholesky.hpp"

namespace cardumen::population {
namespace {

/// Less of a diagonal element than this is lost in rounding.
constexpr double kLeastPivotShare = 1e-15;

/// The start plus the sum of a(k) b(k). A large matrix gets four running sums, so that no step waits for the one
/// before.
Value plus_products(Value start, Index count, int size, const trace::Term& a, const trace::Term& b) {
  Value done = Index(0);
  if (size >= kLargeMatrix) {
    const Value zero = start.like(0);
    const trace::Values sums = trace::loop(count >> 2, {start, zero, zero, zero}, [&](Value step, trace::Values now) {
      for (std::size_t k = 0; k < now.size(); ++k) now[k] = fma(a(4 * step + k), b(4 * step + k), now[k]);
      return now;
    });
    start = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    done = count & -4;
  }
  return trace::loop(count - done, start, [&](Value k, Value total) { return fma(a(done + k), b(done + k), total); });
}

}  // namespace

void factorize(const trace::Matrix& symmetric, const trace::Matrix& factor) {
  const int size = symmetric.columns();
  const trace::Vector remainder = trace::Vector::local("remainder", Type::f64, size);
  trace::in_order(size, [&](Value i) {
    trace::for_each(size - i, [&](Value offset) {
      const Value j = i + offset;
      remainder.put(offset, plus_products(
                                symmetric.at(i, j), i, size, [&](Value k) { return -factor.at(k, i); },
                                [&](Value k) { return factor.at(k, j); }));
    });
    const Value least = symmetric.at(i, i) * kLeastPivotShare;
    const Value is_sound = remainder[0] > least;
    const Value pivot = sqrt(greater(remainder[0], least));
    const Value reciprocal = select(is_sound, 1 / pivot, 0);
    trace::for_each(size - i, [&](Value offset) {
      const Value j = i + offset;
      const Value most = sqrt(symmetric.at(j, j));
      factor.put(i, j, select(offset == 0, pivot, clamp(remainder[offset] * reciprocal, -most, most)));
    });
  });
}

Array transposed_product(const trace::Matrix& factor, const Array& z) {
  return {factor.columns(), [=](Value j) {
            // Column j ends at row j. Ending 16 columns together adds only zeros, and keeps a vector's lanes in step.
            const Value rows = lesser(((j >> 4) + 1) << 4, factor.columns());
            return plus_products(
                trace::constant(Type::f64, 0), factor.columns() <= 16 ? Index(factor.columns()) : Index(rows),
                factor.columns(), [&](Value k) { return factor.at(k, j); }, [&](Value k) { return z[k]; });
          }};
}

}  // namespace cardumen::population
