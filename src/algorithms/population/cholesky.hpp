#pragma once

#include "algorithms/population/outer_products.hpp"

namespace cardumen::population {

/// Adds the stages that, whenever it `is_due`, write the upper triangular U with UᵀU = `symmetric`, of which only the
/// upper triangle is read. A matrix that rounding has left short of positive definite still gets a finite factor.
/// A large one is factorised in blocks: a panel of rows, and then an update of all the rows below it.
void add_factorization(Stages& stages, When when, const std::function<Value()>& is_due, const trace::Matrix& symmetric,
                       const trace::Matrix& factor);

/// Element j of Uᵀz, for each of some rows z of a matrix.
trace::Values transposed_products(const trace::Matrix& factor, const trace::Matrix& vectors, const trace::Values& rows,
                                  Value j);

}  // namespace cardumen::population
