#include "problem/formula/missing_values.hpp"

#include <utility>

#include "problem/formula/functions.hpp"
#include "support/error.hpp"

namespace cardumen::problem {

void MissingValues::declare(TermId column, const std::map<std::size_t, std::string>& cells) {
  for (const auto& [row, place] : cells) places_[column].emplace(row, &texts_.emplace_back(place));
}

MissingValues::Places MissingValues::of_all(const TermIds& terms) const {
  Places all;
  for (const TermId term : terms) {
    if (places_.contains(term)) all.insert(places_.at(term).begin(), places_.at(term).end());
  }
  return all;
}

void MissingValues::pass_on(const TermIds& operands, TermId result) {
  if (Places all = of_all(operands); !all.empty()) places_[result] = std::move(all);
}

TermIds MissingValues::left_out(TermIds terms) {
  const Places all = of_all(terms);
  if (all.empty()) return terms;
  left_out_.insert(all.begin(), all.end());
  for (TermId& term : terms) {
    const trace::Shape& shape = graph_[term].shape;
    if (shape.empty() || (shape.back() == 1 && !places_.contains(term))) continue;
    std::vector<double> kept;
    for (std::size_t row = 0; std::cmp_less(row, shape.back()); ++row) {
      const auto next = all.lower_bound({row, nullptr});
      if (next == all.end() || next->first != row) kept.push_back(static_cast<double>(row));
    }
    if (kept.empty()) throw InputError("every row has a missing value, as at {}", *all.begin()->second);
    term = taken(graph_, term, kept, {static_cast<int>(kept.size())});
  }
  return terms;
}

bool MissingValues::has(TermId term, std::size_t row) const {
  if (!places_.contains(term)) return false;
  const auto next = places_.at(term).lower_bound({row, nullptr});
  return next != places_.at(term).end() && next->first == row;
}

void MissingValues::refuse(TermId term, std::optional<std::size_t> row) const {
  if (!(row ? has(term, *row) : places_.contains(term))) return;
  throw InputError("{}: the value is missing, and this formula needs it; fill it in, or remove the row",
                   *places_.at(term).lower_bound({row.value_or(0), nullptr})->second);
}

}  // namespace cardumen::problem
