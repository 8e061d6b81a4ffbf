#include "compiler/trace/linear_algebra.hpp"

#include "compiler/trace/elementary/elementary.hpp"
#include "support/error.hpp"

namespace cardumen::trace {
namespace {

/// A real entry has one part, and a complex one two.
using Entry = Values;

Entry entry_at(const Workspace& matrix, Index row, Index column) {
  Entry entry;
  for (const Vector& part : matrix.parts) entry.push_back(part[row * matrix.columns + column]);
  return entry;
}

void put_entry(const Workspace& matrix, Index row, Index column, const Entry& entry) {
  for (std::size_t k = 0; k < entry.size(); ++k) matrix.parts[k].put(row * matrix.columns + column, entry[k]);
}

Value magnitude(const Entry& a) { return a.size() == 1 ? abs(a[0]) : hypot(a[0], a[1]); }

Entry less_product(const Entry& rest, const Entry& a, const Entry& b) {
  if (rest.size() == 1) return {rest[0] - a[0] * b[0]};
  return {rest[0] - (a[0] * b[0] - a[1] * b[1]), rest[1] - (a[0] * b[1] + a[1] * b[0])};
}

Entry quotient(const Entry& a, const Entry& b) {
  if (a.size() == 1) return {a[0] / b[0]};
  const Value size = magnitude(b);
  const Value cosine = b[0] / size;
  const Value sine = b[1] / size;
  return {(a[0] * cosine + a[1] * sine) / size, (a[1] * cosine - a[0] * sine) / size};
}

/// A loop, or for a small matrix its steps one after another, whose entries then stay in registers.
Values steps_of(const Workspace& matrix, Index count, Values state,
                const std::function<Values(Value step, const Values& state)>& step) {
  constexpr int kMostUnrolledEntries = 20;
  if (matrix.rows * matrix.columns > kMostUnrolledEntries) return loop(count, state, step);
  for (int k = 0; k < static_cast<int>(count.known().value()); ++k) state = step(Index(k), state);
  return state;
}

void from_to(const Workspace& matrix, Index first, int end, const std::function<void(Value)>& body) {
  steps_of(matrix, end - first, {}, [&](Value step, const Values& none) {
    body(first + step);
    return none;
  });
}

Workspace side_by_side(const Array& a, const Array& b) {
  if (a.rank() != 2 || a.shape()[0] != a.shape()[1] || a.size() == 0) {
    throw InputError("the matrix must be square, and has the shape {}", to_string(a.shape()));
  }
  const int n = a.shape()[0];
  if (b.rank() < 1 || b.rank() > 2 || b.shape()[0] != n) {
    throw InputError("a matrix of shape {} does not fit a right side of shape {}", to_string(a.shape()),
                     to_string(b.shape()));
  }
  const int sides = b.size() / n;
  Workspace both{{Vector::local("matrix", a[0].type(), n * (n + sides))}, n, n + sides};
  from_to(both, 0, n, [&](Value i) {
    from_to(both, 0, n, [&](Value j) { put_entry(both, i, j, {a.at({i, j})}); });
    if (sides > 0) from_to(both, 0, sides, [&](Value j) { put_entry(both, i, j + n, {b[i * sides + j]}); });
  });
  return both;
}

}  // namespace

/// The pivot rises by exchanges with each row in turn, so that every candidate reads the same places.
Value eliminate(const Workspace& matrix) {
  const int n = matrix.rows;
  const Value one = matrix.parts[0][0].like(1);
  return steps_of(matrix, n, {one}, [&](Value k, const Values& sign_before) {
    Values sign = steps_of(matrix, n - 1 - k, sign_before, [&](Value step, const Values& so_far) {
      const Value i = k + 1 + step;
      const Value swaps = magnitude(entry_at(matrix, i, k)) > magnitude(entry_at(matrix, k, k));
      from_to(matrix, k, matrix.columns, [&](Value j) {
        const Entry upper = entry_at(matrix, k, j);
        const Entry lower = entry_at(matrix, i, j);
        put_entry(matrix, k, j, either(swaps, lower, upper));
        put_entry(matrix, i, j, either(swaps, upper, lower));
      });
      return Values{select(swaps, -so_far[0], so_far[0])};
    });
    from_to(matrix, k + 1, n, [&](Value i) {
      const Entry pivot = entry_at(matrix, k, k);
      const Entry factor =
          either(magnitude(pivot) != 0, quotient(entry_at(matrix, i, k), pivot), Entry(pivot.size(), one.like(0)));
      from_to(matrix, k + 1, matrix.columns, [&](Value j) {
        const Entry rest = entry_at(matrix, i, j);
        put_entry(matrix, i, j, less_product(rest, factor, entry_at(matrix, k, j)));
      });
    });
    return sign;
  })[0];
}

void substitute(const Workspace& matrix) {
  const int n = matrix.rows;
  from_to(matrix, 0, n, [&](Value solved) {
    const Value i = n - 1 - solved;
    from_to(matrix, n, matrix.columns, [&](Value column) {
      const Entry rest = steps_of(matrix, solved, entry_at(matrix, i, column), [&](Value step, const Entry& so_far) {
        const Entry known = entry_at(matrix, i + 1 + step, column);
        return less_product(so_far, entry_at(matrix, i, i + 1 + step), known);
      });
      put_entry(matrix, i, column, quotient(rest, entry_at(matrix, i, i)));
    });
  });
}

Array solve(const Array& a, const Array& b) {
  const Workspace both = side_by_side(a, b);
  eliminate(both);
  substitute(both);
  return {b.shape(), [both](const Values& index) {
            return entry_at(both, index[0], index.size() == 1 ? Index(both.rows) : Index(index[1] + both.rows))[0];
          }};
}

Value determinant(const Array& a) {
  const Workspace matrix = side_by_side(a, Array({a.rank() == 0 ? 0 : a.shape()[0], 0}, nullptr));
  const Value sign = eliminate(matrix);
  return sign * reduce(Op::mul, matrix.rows, [&](Value k) { return entry_at(matrix, k, k)[0]; });
}

}  // namespace cardumen::trace
