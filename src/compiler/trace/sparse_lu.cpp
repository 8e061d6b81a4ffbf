#include "compiler/trace/sparse_lu.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace cardumen::trace {

SparseLu::SparseLu(std::vector<Row> rows) {
  constexpr std::size_t kMostProducts = 50'000;
  std::vector<int> left(rows.size());
  std::ranges::generate(left, [next = 0]() mutable { return next++; });
  auto row_of = [&](int i) -> Row& { return rows[static_cast<std::size_t>(i)]; };
  auto products_for = [&](int k) {
    const auto in_column = std::ranges::count_if(left, [&](int i) { return i != k && row_of(i).contains(k); });
    return static_cast<std::size_t>(in_column) * (row_of(k).size() - 1);
  };
  for (std::size_t products = 0; !left.empty();) {
    const int k = std::ranges::min(left, {}, products_for);
    if (products += products_for(k); products > kMostProducts) {
      throw InputError("the states are coupled so densely that a stiff step would take over {} products; give steps",
                       kMostProducts);
    }
    std::erase(left, k);
    Pivot pivot{static_cast<std::size_t>(k), 1 / row_of(k).at(k), {}, std::move(row_of(k))};
    pivot.row.erase(k);
    for (const int i : left) {
      const auto entry = row_of(i).extract(k);
      if (entry.empty()) continue;
      const Value factor = pivot.column.emplace(i, -entry.mapped() * pivot.reciprocal).first->second;
      for (const auto& [j, above] : pivot.row) {
        const auto known = row_of(i).find(j);
        row_of(i).insert_or_assign(j, known == row_of(i).end() ? factor * above : fma(factor, above, known->second));
      }
    }
    pivots_.push_back(std::move(pivot));
  }
}

Values SparseLu::solve(Values sides) const {
  auto side = [&](int i) -> Value& { return sides[static_cast<std::size_t>(i)]; };
  for (const Pivot& pivot : pivots_) {
    for (const auto& [i, factor] : pivot.column) side(i) = fma(factor, sides[pivot.place], side(i));
  }
  for (auto pivot = pivots_.rbegin(); pivot != pivots_.rend(); ++pivot) {
    Value& own = sides[pivot->place];
    for (const auto& [j, entry] : pivot->row) own = fma(-entry, side(j), own);
    own = own * pivot->reciprocal;
  }
  return sides;
}

}  // namespace cardumen::trace
