#pragma once

#include "population/score.hpp"

namespace cardumen::population {

/// From this size on, work on a matrix is arranged for speed rather than for short code.
constexpr int kLargeMatrix = 48;

/// Writes the upper triangular U with UᵀU = `symmetric`, of which only the upper triangle is read. A matrix that
/// rounding has left short of positive definite still gets a finite factor. For a stage of one item.
void factorize(const trace::Matrix& symmetric, const trace::Matrix& factor);

/// Uᵀz.
Array transposed_product(const trace::Matrix& factor, const Array& z);

}  // namespace cardumen::population
