#include "algorithms/population/outer_products.hpp"

namespace cardumen::population {

using trace::Values;

void Tile::for_each(int size, Value top, const std::function<void(const Tile&)>& visit) {
  Values rows;
  for (int k = 0; k < rows_in(size); ++k) rows.push_back(k == 0 ? top : lesser(top + k, size - 1));
  trace::for_each(size - top, [&](Value offset) { visit({rows, top + offset, offset}); });
}

Values Tile::plus_outer_products(const Values& entries, const trace::Matrix& vectors, Value count,
                                 const TermAt& term) const {
  return trace::loop(count, entries, [&](Value k, Values sums) {
    const auto [row, weight] = term(k);
    const Value weighted = weight * vectors.at(row, column);
    for (std::size_t i = 0; i < rows.size(); ++i) sums[i] = fma(vectors.at(row, rows[i]), weighted, sums[i]);
    return sums;
  });
}

void Tile::store(const Values& entries, const std::function<void(Value, Value)>& put) const {
  put(rows[0], entries[0]);
  for (std::size_t k = 1; k < rows.size(); ++k) trace::when(offset >= k, [&] { put(rows[k], entries[k]); });
}

OuterProducts::OuterProducts(Stages& stages, When when, const trace::Matrix& vectors, int capacity, Count count,
                             Tile::TermAt term)
    : vectors_(vectors), count_(std::move(count)), term_(std::move(term)) {
  const int n = vectors.columns();
  // So the chunks' sums take less memory than the vectors do.
  const int length = std::max(kChunk, 4 * n);
  const int chunks = (capacity - 1) / length + 1;
  if (chunks == 1) return;
  chunk_sums_ = trace::Matrix::transient(stages.module(), "chunk_sums", Type::f64, std::int64_t{chunks} * n, n);
  chunks_.emplace(stages.module(), "chunks", Type::i32, chunks);
  const int bands = Tile::bands_in(n);
  stages.add("outer_products", when, chunks * bands, [&](Value item) {
    const Value chunk = item / bands;
    const Value first = chunk * length;
    Tile::for_each(n, (item - chunk * bands) * Tile::rows_in(n), [&](const Tile& tile) {
      const Values sums =
          tile.plus_outer_products(Values(tile.rows.size(), trace::constant(Type::f64, 0)), vectors_,
                                   lesser(count_() - first, length), [&](Value k) { return term_(first + k); });
      tile.store(sums, [&](Value row, Value sum) { chunk_sums_->put(chunk * n + row, tile.column, sum); });
    });
  });
}

Values OuterProducts::added_to(Values entries, const Tile& tile) const {
  if (!chunk_sums_) return tile.plus_outer_products(entries, vectors_, count_(), term_);
  const Values sums = trace::reduce(std::vector(entries.size(), ir::Op::add), **chunks_, [&](Value chunk) {
    Values terms;
    for (const Value row : tile.rows) terms.push_back(chunk_sums_->at(chunk * vectors_.columns() + row, tile.column));
    return terms;
  });
  for (std::size_t k = 0; k < sums.size(); ++k) entries[k] = entries[k] + sums[k];
  return entries;
}

}  // namespace cardumen::population
