#pragma once

#include <variant>

#include "compiler/trace/array.hpp"

/// NumPy's functions of whole arrays. Those that hold a loop record it at once; the others are lazy views.
/// A shape or an axis that does not fit throws InputError.
namespace cardumen::trace {

/// Python's start:stop:step.
struct Slice {
  std::optional<int> start{};
  std::optional<int> stop{};
  int step = 1;
};

struct NewAxis {};

/// One part of a subscript. A real index that is out of range or not whole reads NaN; one of type i32 must be in range.
using Subscript = std::variant<int, Slice, NewAxis, Array>;

Array subscript(const Array& array, const std::vector<Subscript>& parts);
Array transpose(const Array& array);

/// With no axis, as if the array were flat.
Array roll(const Array& array, int shift, std::optional<int> axis);

Array stack(const std::vector<Array>& rows);
Array concatenate(const std::vector<Array>& pieces);

/// `combiner` is add, mul, min or max; NaN wins. With no axis, over all elements.
Array reduce_along(Op combiner, const Array& array, std::optional<int> axis);

/// Running sums or products of all elements, in order.
Array accumulate(Op combiner, const Array& array);

/// An array that is read out of order and many times over is best kept with each lane's copy side by side, if it is no
/// longer than `kLongestCopy`. A serial loop is never spread over the lanes, so it leaves it that way.
Array copied_in_order(const Array& array);
constexpr int kLongestCopy = 1024;

/// For vectors and matrices.
Array matrix_product(const Array& a, const Array& b);

/// Linear between the points, whose `xs` increase, and constant beyond them.
Array interpolate(const Array& x, const Array& xs, const Array& ys);

}  // namespace cardumen::trace
