#include "algorithms/strategies/cma_constants.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "compiler/trace/elementary/elementary.hpp"
#include "problem/host_evaluation.hpp"

namespace cardumen::algorithms {
namespace {

double total(std::span<const double> weights) { return std::accumulate(weights.begin(), weights.end(), 0.0); }

double effective_count(std::span<const double> weights) {
  return total(weights) * total(weights) / std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
}

/// With the project's own `log`, which is the same on every host.
std::vector<double> raw_weights(int samples) {
  return problem::compute([&](ir::Module& /*module*/) {
    return trace::Array(samples,
                        [=](trace::Value rank) { return log((samples + 1) / 2.0 / (rank + 1).to(ir::Type::f64)); });
  });
}

}  // namespace

CmaConstants::CmaConstants(int dimension, int samples) : parents(samples / 2), weights(raw_weights(samples)) {
  const double n = dimension;
  const std::span<double> positive = std::span(weights).first(static_cast<std::size_t>(parents));
  const std::span<double> negative = std::span(weights).subspan(positive.size());
  const double mu = effective_parents = effective_count(positive);

  sigma_path_rate = (mu + 2) / (n + mu + 3);
  sigma_damping = 1 + 2 * std::max(0.0, std::sqrt((mu - 1) / (n + 1)) - 1) + sigma_path_rate;
  path_rate = (4 + mu / n) / (n + 4 + 2 * mu / n);
  rank_one_rate = 2 / ((n + 1.3) * (n + 1.3) + mu);
  rank_mu_rate = std::min(1 - rank_one_rate, 2 * (0.25 + mu + 1 / mu - 2) / ((n + 2) * (n + 2) + mu));
  expected_length = std::sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n));

  // The last of these keeps the covariance positive definite.
  const double negative_total =
      std::min({1 + rank_one_rate / rank_mu_rate, 1 + 2 * effective_count(negative) / (mu + 2),
                (1 - rank_one_rate - rank_mu_rate) / (n * rank_mu_rate)});
  const double positive_scale = 1 / total(positive);
  const double negative_scale = -negative_total / total(negative);
  for (double& weight : positive) weight *= positive_scale;
  for (double& weight : negative) weight *= negative_scale;
  decay = rank_one_rate + rank_mu_rate * total(weights);
  generations_per_factor = static_cast<int>(std::clamp(1 / (5 * n * (rank_one_rate + rank_mu_rate)), 1.0, 1e6));
}

trace::Value CmaConstants::faded(ir::Module& module, trace::Value path, trace::Value step, const std::string& name,
                                 double rate) const {
  const trace::Value gain =
      *trace::Parameter(module, name + "_gain", ir::Type::f64, std::sqrt(rate * (2 - rate) * effective_parents));
  return fma(gain, step, path * *trace::Parameter(module, name + "_kept", ir::Type::f64, 1 - rate));
}

}  // namespace cardumen::algorithms
