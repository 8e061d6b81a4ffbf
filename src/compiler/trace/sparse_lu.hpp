#pragma once

#include <map>

#include "compiler/trace/local_vector.hpp"

namespace cardumen::trace {

/// The LU factors of shift I - J, for a Jacobian J whose zeros are known while it is traced. The pivots are the
/// diagonal, in Markowitz's order, so the matrix should be nearly diagonally dominant.
class SparseLu {
 public:
  using Row = std::map<int, Value>;

  /// An entry of J that is not finite counts as 0. Throws InputError if the factors would take too many operations.
  SparseLu(Value shift, const std::vector<Row>& rows, bool is_unrolled)
      : SparseLu(shift, rows, Pattern(rows), is_unrolled) {}

  /// In place. The sides are unrolled if the factors are.
  void solve(LocalVector& sides) const;

 private:
  /// The entries of each pivot lie together: its own, the rest of its column, and the rest of its row.
  struct Pattern {
    explicit Pattern(const std::vector<Row>& rows);

    std::map<std::pair<int, int>, int> places;  // of the entries, by row and column
    std::vector<double> pivots;                 // the place of each, and the end
    std::vector<double> rows;                   // the place where the rest of each pivot's row begins
    std::vector<double> unknowns;               // of each entry: its row if it is below a pivot, or else its column
    std::vector<double> targets;                // the place that each product is added to
    std::vector<double> offsets;  // of an entry below a pivot: with the place of a factor, that product's number
  };

  SparseLu(Value shift, const std::vector<Row>& rows, const Pattern& pattern, bool is_unrolled);

  void each_between(Index first, Index end, const std::function<void(Value)>& body) const;

  Constants pivots_;
  Constants rows_;
  Constants unknowns_;
  LocalVector entries_;  // the pivots' reciprocals, the negated multipliers, and the rest of U
};

}  // namespace cardumen::trace
