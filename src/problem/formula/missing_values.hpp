#pragma once

#include "problem/formula/graph.hpp"

namespace cardumen::problem {

/// Follows a table's empty cells through the formulas of a problem whose rows must all stay, such as one with
/// differential equations. The rows are an array's last axis.
class MissingValues {
 public:
  explicit MissingValues(Graph& graph) : graph_(graph) {}

  /// `cells` says where each missing one is, by its row.
  void declare(TermId column, const std::map<std::size_t, std::string>& cells);

  /// For a function of each element.
  void pass_on(const TermIds& operands, TermId result);

  /// The terms without the rows that any of them lacks.
  TermIds left_out(TermIds terms);

  [[nodiscard]] bool has(TermId term, std::size_t row) const;

  /// Throws InputError with the place of a missing cell, if there is one: in that row, or in any.
  void refuse(TermId term, std::optional<std::size_t> row = std::nullopt) const;

  [[nodiscard]] std::size_t count_left_out() const { return left_out_.size(); }

 private:
  using Places = std::set<std::pair<std::size_t, const std::string*>>;

  [[nodiscard]] Places of_all(const TermIds& terms) const;

  Graph& graph_;
  std::deque<std::string> texts_;
  std::map<TermId, Places> places_;
  Places left_out_;
};

}  // namespace cardumen::problem
