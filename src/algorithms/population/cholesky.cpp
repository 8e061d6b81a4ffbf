#include "algorithms/population/cholesky.hpp"

namespace cardumen::population {
namespace {

using trace::Matrix;
using trace::Values;

/// Less of a diagonal element than this is lost in rounding.
constexpr double kLeastPivotShare = 1e-15;

/// The panels of a very large matrix grow, so that the launches do not.
constexpr int kLeastPanelRows = 16;
constexpr int kMostPanels = 16;

/// What is left of an entry after the panels above row `top`.
Value updated(const Matrix& symmetric, const Matrix& factor, Value top, Value i, Value j) {
  return top.known() ? symmetric.at(i, j) : select(top == 0, symmetric.at(i, j), factor.at(i, j));
}

void factorize_panel(const Matrix& symmetric, const Matrix& factor, Value top, Value rows) {
  const int size = symmetric.columns();
  const trace::Vector remainder = trace::Vector::local("remainder", Type::f64, size);
  trace::in_order(rows, [&](Value done) {
    const Value i = top + done;
    trace::for_each(size - i, [&](Value offset) {
      const Value j = i + offset;
      remainder.put(offset, trace::loop(done, updated(symmetric, factor, top, i, j), [&](Value k, Value rest) {
                      return fma(-factor.at(top + k, i), factor.at(top + k, j), rest);
                    }));
    });
    const Value least = symmetric.at(i, i) * kLeastPivotShare;
    const Value is_sound = remainder[0] > least;
    const Value pivot = sqrt(greater(remainder[0], least));
    const Value reciprocal = select(is_sound, 1 / pivot, 0);
    trace::for_each(size - i, [&](Value offset) {
      const Value j = i + offset;
      const Value most = sqrt(symmetric.at(j, j));
      factor.put(i, j, select(offset == 0, pivot, clamp(remainder[offset] * reciprocal, -most, most)));
    });
  });
}

}  // namespace

void add_factorization(Stages& stages, When when, const std::function<Value()>& is_due, const Matrix& symmetric,
                       const Matrix& factor) {
  const int size = symmetric.columns();
  if (size < kLargeMatrix) {
    stages.add("factorize", when,
               [&] { trace::when(is_due(), [&] { factorize_panel(symmetric, factor, Index(0), Index(size)); }); });
    return;
  }
  const int rows = kLeastPanelRows * ((size - 1) / (kMostPanels * kLeastPanelRows) + 1);
  // A launch's argument is the first row of its panel.
  runtime::Launch panel = stages.add("factorize_panel", When::on_request, [&] {
    const Value top = trace::launch_argument();
    trace::when(is_due(), [&] { factorize_panel(symmetric, factor, top, lesser(size - top, rows)); });
  });
  runtime::Launch update = stages.add("factorize_update", When::on_request, Tile::bands_in(size), [&](Value band) {
    const Value top = trace::launch_argument();
    trace::when(is_due(), [&] {
      Tile::for_each(size, top + rows + band * kTileRows, [&](const Tile& tile) {
        Values entries;
        for (const Value i : tile.rows) entries.push_back(updated(symmetric, factor, top, i, tile.column));
        entries = tile.plus_outer_products(entries, factor, Index(rows), [&](Value k) {
          return Tile::Term{top + k, trace::constant(Type::f64, -1)};
        });
        tile.store(entries, [&](Value i, Value entry) { factor.put(i, tile.column, entry); });
      });
    });
  });
  for (int top = 0; top < size; top += rows) {
    panel.argument = update.argument = top;
    update.count = (size - top - rows - 1) / kTileRows + 1;
    stages.append(panel, when);
    if (top + rows < size) stages.append(update, when);
  }
}

Values transposed_products(const Matrix& factor, const Matrix& vectors, const Values& rows, Value j) {
  // Column j ends at row j. Ending 16 columns together adds only zeros, and keeps a vector's lanes in step.
  const int size = factor.columns();
  const Value count = size <= 16 ? Value(Index(size)) : lesser(((j >> 4) + 1) << 4, size);
  return trace::loop(count, Values(rows.size(), trace::constant(Type::f64, 0)), [&](Value k, Values sums) {
    for (std::size_t i = 0; i < rows.size(); ++i) sums[i] = fma(factor.at(k, j), vectors.at(rows[i], k), sums[i]);
    return sums;
  });
}

}  // namespace cardumen::population
