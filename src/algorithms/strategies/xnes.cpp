#include <cmath>

#include "algorithms/folded_box.hpp"
#include "algorithms/strategies/strategy.hpp"

namespace cardumen::algorithms {
namespace {

/// The distribution is mean + A z. The paper's rates for scale and shape are equal, so A becomes A exp(H), with
/// H = rate / 2 Σ u z zᵀ. Three terms of that series keep A regular, and let each row be updated apart.
void define_xnes(Search& search, const Settings& settings) {
  Strategy strategy(search, settings, Type::f64, Strategy::Noise::independent);
  const int n = search.dimension;
  const FoldedBox box(search.module, search.encoding);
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

  // Returns a row times H, and the sum of u times the row's products with the z.
  auto times_gradient = [&](const Array& row) {
    const Vector product = Vector::local("product", Type::f64, n);
    product.put_all(row * 0);
    const Value total =
        trace::loop(search.population.size(), trace::constant(Type::f64, 0), [&](Value rank, Value so_far) {
          const Array z = normals.row(strategy.ranked(rank));
          const Value weight = utilities[rank] * sum(row * z);
          product.put_all(fma(weight * *rate / 2, z, product.all()));
          return so_far + weight;
        });
    return std::pair{product.all(), total};
  };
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
      .form = population::Form::sampled,
      .define = define_xnes,
  };
}

}  // namespace cardumen::algorithms
