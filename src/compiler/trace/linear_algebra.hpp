#pragma once

#include "compiler/trace/buffer.hpp"

namespace cardumen::trace {

/// A matrix in a flat buffer, by rows. A complex one has a second buffer, of imaginary parts.
struct Workspace {
  std::vector<Vector> parts;
  int rows;
  int columns;
};

/// Gaussian elimination with partial pivoting, in place. Returns the sign of the permutation.
Value eliminate(const Workspace& matrix);
/// Solves for the columns beside an upper triangle, in place.
void substitute(const Workspace& matrix);

/// x with a x = b, for a vector or a matrix b. It is not finite where a is singular. Both throw InputError for shapes
/// that do not fit.
Array solve(const Array& a, const Array& b);
Value determinant(const Array& a);

}  // namespace cardumen::trace
