#include <cmath>

#include "algorithms/bound_transform.hpp"
#include "algorithms/population/outer_products.hpp"
#include "algorithms/strategies/strategy.hpp"

namespace cardumen::algorithms {
namespace {

/// Gives a row times H, and its product with the sum of u z.
using Gradient = std::function<std::pair<Array, Value>(const Array& row)>;

struct Samples {
  const Strategy& strategy;
  Matrix normals;
  Vector utilities;
  Parameter rate;
};

/// While the samples are fewer than the variables, H is cheapest as their sum.
Gradient sample_by_sample(const Samples& samples) {
  return [=](const Array& row) {
    const Vector product = Vector::local("product", Type::f64, row.size());
    product.put_all(row * 0);
    const Value count = samples.strategy.search.population.size();
    const Value total = trace::loop(count, trace::constant(Type::f64, 0), [&](Value rank, Value so_far) {
      const Array z = samples.normals.row(samples.strategy.ranked(rank));
      const Value weight = samples.utilities[rank] * sum(row * z);
      product.put_all(fma(weight * *samples.rate / 2, z, product.all()));
      return so_far + weight;
    });
    return std::pair{product.all(), total};
  };
}

/// Adds the stages that make H itself.
Gradient as_a_matrix(const Samples& samples) {
  using population::Tile;
  Search& search = samples.strategy.search;
  const int n = search.dimension;
  const Matrix gradient = Matrix::transient(search.module, "gradient", Type::f64, n, n);
  const Vector move = Vector::transient(search.module, "move", Type::f64, n);
  auto term = [&](Value rank) { return Tile::Term{samples.strategy.ranked(rank), samples.utilities[rank]}; };
  const population::OuterProducts products(search.stages, When::always, samples.normals, samples.strategy.samples,
                                           search.size(), term);
  search.stages.add("gradient", When::always, Tile::bands_in(n), [&](Value band) {
    Tile::for_each(n, band * Tile::rows_in(n), [&](const Tile& tile) {
      const Values zeros(tile.rows.size(), trace::constant(Type::f64, 0));
      tile.store(products.added_to(zeros, tile), [&](Value i, Value sum) {
        gradient.put(i, tile.column, sum * *samples.rate / 2);
        gradient.put(tile.column, i, sum * *samples.rate / 2);
      });
    });
  });
  search.stages.add("recombine", When::always, n, [&](Value j) {
    move.put(j, trace::sum_over(search.population.members(),
                                [&](Value rank) { return term(rank).weight * samples.normals.at(term(rank).row, j); }));
  });
  return [=](const Array& row) {
    const Array product(n, [=](Value j) {
      return trace::loop(n, trace::constant(Type::f64, 0),
                         [&](Value k, Value total) { return fma(row[k], gradient.at(k, j), total); });
    });
    return std::pair{stored(product, "product"), sum(row * move.all())};
  };
}

/// The distribution is mean + A z. The paper's rates for scale and shape are equal, so A becomes A exp(H), with
/// H = rate / 2 Σ u z zᵀ. Three terms of that series keep A regular, and let each row be updated apart.
void define_xnes(Search& search, const Settings& settings) {
  Strategy strategy(search, settings, Type::f64, Strategy::Noise::independent);
  const int n = search.dimension;
  const BoundTransform box(search.module, search.encoding);
  const Vector utilities = Vector::constant(search.module, "utilities", Type::f64, utilities_of(strategy.samples));
  const double usual_rate = std::min((9 + 3 * logarithm_of(n)) / (5.0 * n * std::sqrt(n)), 1.0);
  const Parameter rate = strategy.parameter("shape_rate", settings.find("shape_rate").value_or(usual_rate));
  const Vector mean = strategy.vector("mean", n);
  const Matrix shape(search.module, "shape", Type::f64, n, n);
  const Matrix normals(search.module, "normals", Type::f64, strategy.samples, n);

  auto begin = [&](Value j, Value start, Value deviation) {
    mean.put(j, box.coordinate_of(j, start));
    shape.put(j, j, deviation);
  };
  strategy.define(0.5, begin, [&](Value index, const Array& z) {
    normals.put_row(index, z);
    const Array step(n, [=](Value i) {
      return trace::loop(n, mean[i],
                         [&](Value k, Value total) { return fma(shape.at(i, k), normals.at(index, k), total); });
    });
    return box.genes_at(step);
  });

  const Samples samples{strategy, normals, utilities, rate};
  const Gradient times_gradient =
      strategy.samples <= std::max(n, ir::kSlots) ? sample_by_sample(samples) : as_a_matrix(samples);
  search.stages.add("update", When::always, n, [&](Value i) {
    const auto [first, move] = times_gradient(shape.row(i));
    const Array row = stored(shape.row(i) + first + times_gradient(first).first / 2, "row");
    const Value deviation = greater(sqrt(sum(row * row)), 1e-300);
    mean.put(i, mean[i] + move);
    shape.put_row(i, row * (strategy.bounded(deviation) / deviation));
  });
}

}  // namespace

Algorithm exponential_nes() {
  return {
      .name = "xnes",
      .summary = "natural evolution strategy, with a full covariance",
      .paper = "Glasmachers, Schaul, Yi, Wierstra and Schmidhuber (2010)",
      .options = {step_size_option("a quarter"),
                  {"shape_rate", "how fast the covariance adapts; (9 + 3 ln n) / (5 n √n) unless set", std::nullopt, 0,
                   2}},
      .default_population = default_samples,
      .least_population = 4,
      .most_population = kMostSamples,
      .form = population::PopulationKind::sampled,
      .repairs_inequalities = true,
      .define = define_xnes,
  };
}

}  // namespace cardumen::algorithms
