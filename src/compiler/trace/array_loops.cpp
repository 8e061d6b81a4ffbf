#include <limits>

#include "compiler/trace/array_functions.hpp"
#include "compiler/trace/buffer.hpp"
#include "compiler/trace/sorting.hpp"
#include "support/error.hpp"

namespace cardumen::trace {
namespace {

Value reduce_with_nan(Op combiner, int count, const Term& term) {
  if (combiner == Op::add || combiner == Op::mul) return reduce(combiner, count, term);
  // Reductions to an extreme take no NaN, so a second result of the same loop notes whether there was one.
  const Values found = reduce({combiner, Op::max}, count, [&](Value j) {
    const Value x = term(j);
    const double neutral = (combiner == Op::min ? 1 : -1) * std::numeric_limits<double>::infinity();
    return Values{select(is_nan(x), neutral, x), is_nan(x).to(Type::i32)};
  });
  return select(found[1] > 0, std::numeric_limits<double>::quiet_NaN(), found[0]);
}

}  // namespace

Array reduce_along(Op combiner, const Array& array, std::optional<int> axis) {
  if (!axis) return reduce_along(combiner, reshape(array, {array.size()}), 0);
  const auto along = static_cast<std::ptrdiff_t>(resolve_axis(*axis, array.shape()));
  Shape shape = array.shape();
  const int length = *(shape.begin() + along);
  if (length == 0 && (combiner == Op::min || combiner == Op::max)) {
    throw InputError("an empty array has no least or greatest element");
  }
  shape.erase(shape.begin() + along);
  const Array totals(shape, [=](const Values& kept) {
    return reduce_with_nan(combiner, length, [&](Value j) {
      Values index = kept;
      index.insert(index.begin() + along, j);
      return array.at(index);
    });
  });
  return stored(totals, "totals");
}

Array accumulate(Op combiner, const Array& array) {
  if (array.size() == 0) return reshape(array, {0});
  const Value first = array[0];
  const Vector running = Vector::local("running", first.type(), array.size());
  running.put(0, first);
  loop(array.size() - 1, first, [&](Value j, Value so_far) {
    const Value total = operate(combiner, so_far, array[j + 1]);
    running.put(j + 1, total);
    return total;
  });
  return running.all();
}

Array copied_in_order(const Array& array) {
  const Vector copy = Vector::local("copy", array[0].type(), array.size());
  in_order(array.size(), [&](Value j) { copy.put(j, array[j]); });
  return reshape(copy.all(), array.shape());
}

Array matrix_product(const Array& a, const Array& b) {
  if (a.rank() < 1 || a.rank() > 2 || b.rank() < 1 || b.rank() > 2 || a.shape().back() != b.shape().front()) {
    throw InputError("arrays of shapes {} and {} have no matrix product", to_string(a.shape()), to_string(b.shape()));
  }
  if (b.rank() == 1) return reduce_along(Op::add, a * b, -1);
  return reduce_along(Op::add,
                      reshape(a, a.rank() == 1 ? Shape{a.size(), 1} : Shape{a.shape()[0], a.shape()[1], 1}) * b, -2);
}

Array interpolate(const Array& x, const Array& xs, const Array& ys) {
  if (xs.rank() != 1 || xs.shape() != ys.shape() || xs.size() == 0) {
    throw InputError("interp needs two vectors of one length, not {} and {}", to_string(xs.shape()),
                     to_string(ys.shape()));
  }
  const int last = xs.size() - 1;
  return elementwise(x, [=](Value at) {
    const Value left = greater(count_up_to(xs, at) - 1, 0);
    const Value right = lesser(left + 1, last);
    const Value slope = (ys[right] - ys[left]) / (xs[right] - xs[left]);
    const Value is_flat = (at <= xs[left]) | (at >= xs[last]);
    return select(is_flat, ys[left], slope * (at - xs[left]) + ys[left]);
  });
}

}  // namespace cardumen::trace
