#pragma once

#include <map>

#include "compiler/trace/value.hpp"

namespace cardumen::trace {

/// The LU factors of a matrix whose zeros are known while it is traced, as straight-line code. The pivots are the
/// diagonal, in Markowitz's order, so the matrix should be nearly diagonally dominant.
class SparseLu {
 public:
  using Row = std::map<int, Value>;

  /// Each row has its diagonal entry. Throws InputError if the factors would take too many operations.
  explicit SparseLu(std::vector<Row> rows);

  [[nodiscard]] Values solve(Values sides) const;

 private:
  struct Pivot {
    std::size_t place;
    Value reciprocal;
    Row column;  // the negated multipliers, by their rows
    Row row;     // the rest of its row
  };

  std::vector<Pivot> pivots_;
};

}  // namespace cardumen::trace
