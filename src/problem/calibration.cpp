#include "problem/calibration.hpp"

#include <cmath>

#include "support/statistics.hpp"

namespace cardumen::problem {
namespace {

constexpr int kAnchor = Calibration::kSamples + 1;

}  // namespace

pareto::Points Calibration::probes(const Problem& problem, const pareto::Points& base_and_samples,
                                   bool with_axes) const {
  const std::span<const double> base = base_and_samples[0];
  pareto::Reals near_origin(base.begin(), base.end());
  pareto::Reals moved = near_origin;
  int j = 0;
  for (const Variable& variable : problem.variables) {
    for (std::size_t k = 0; k < variable.lower.size(); ++k, ++j) {
      if (variable.is_permutation) continue;
      const auto at = static_cast<std::size_t>(j);
      // Not the origin itself, where many functions divide by zero.
      const double origin = std::clamp(0.0, variable.lower[k], variable.upper[k]);
      near_origin[at] =
          variable.is_discrete() ? base[at] : origin + std::ldexp(base_and_samples.at(1, j) - origin, -40);
      for (int sample = 1; sample <= kSamples; ++sample) {
        const double other = base_and_samples.at(sample, j);
        if (std::abs(other - base[at]) > std::abs(moved[at] - base[at])) moved[at] = other;
      }
      if (empty() || variable.is_discrete()) continue;
      const double step = std::max(std::abs(base[at]) / 8, kLeastShareOfRange * variable.half_width(k));
      moved[at] = std::clamp(moved[at], base[at] - step, base[at] + step);
    }
  }
  pareto::Points all = base_and_samples;
  all.add(near_origin);
  for (std::size_t axis = 0; with_axes && axis < base.size(); ++axis) {
    all.add(base);
    all.costs[all.costs.size() - base.size() + axis] = moved[axis];
  }
  return all;
}

void Calibration::update(const pareto::Points& probes, const pareto::Points& residuals, ir::Type real) {
  const bool is_first = empty();
  const int columns = probes.size() > kLeastProbes ? probes.objectives : 0;
  if (is_first) {
    anchor.assign(probes[kAnchor].begin(), probes[kAnchor].end());
    at_anchor.assign(residuals[kAnchor].begin(), residuals[kAnchor].end());
    is_linear.resize(at_anchor.size());
    slopes.resize(at_anchor.size() * static_cast<std::size_t>(columns));
  }
  reach.clear();
  for (int j = 0; j < columns; ++j) {
    reach.push_back(std::max(std::abs(probes.at(0, j)), std::abs(probes.at(kLeastProbes + j, j))));
  }
  for (int i = 0; i < residuals.objectives; ++i) {
    const auto row = static_cast<std::size_t>(i);
    for (int j = 0; j < columns && is_linear[row] == 0; ++j) {
      const double slope =
          (residuals.at(kLeastProbes + j, i) - residuals.at(0, i)) / (probes.at(kLeastProbes + j, j) - probes.at(0, j));
      slopes[row * anchor.size() + static_cast<std::size_t>(j)] = std::isfinite(slope) ? slope : 0;
    }
    if (!is_first) continue;
    std::vector<double> sizes;
    bool fits = columns > 0;
    for (int sample = 1; sample <= kSamples; ++sample) {
      const double residual = residuals.at(sample, i);
      if (std::isfinite(residual) && residual != 0) sizes.push_back(std::abs(residual));
      double error = at_anchor[row] - residual;
      double size = std::abs(at_anchor[row]);
      for (std::size_t j = 0; fits && j < anchor.size(); ++j) {
        const double term = slopes_of(row)[j] * (probes[sample][j] - anchor[j]);
        error += term;
        size += std::abs(term);
      }
      fits = fits && std::isfinite(size) && std::abs(error) <= (real == ir::Type::f32 ? 1e-5 : 1e-11) * size;
    }
    is_linear[row] = static_cast<char>(fits);
    typical.push_back(sizes.empty() ? 0 : quartiles_of(sizes).median);
  }
}

bool Calibration::is_stale_at(std::span<const double> point, const std::vector<bool>& are_equalities) const {
  constexpr double kFarLarger = 64;
  for (std::size_t row = 0; row < typical.size() && !slopes.empty(); ++row) {
    if (!are_equalities[row] || is_linear[row] != 0) continue;
    double balance = 0;
    for (std::size_t j = 0; j < point.size(); ++j) {
      const double term = std::abs(slopes_of(row)[j] * point[j]);
      balance += reach[j] > kFarLarger * std::abs(point[j]) ? term : -term;
    }
    if (balance > 0) return true;
  }
  return false;
}

void Calibration::serialize(const Serializer& serializer) {
  serializer.serialize("typical", typical);
  serializer.serialize("slopes", slopes);
  serializer.serialize("is_linear", is_linear);
  serializer.serialize("anchor", anchor);
  serializer.serialize("at_anchor", at_anchor);
  serializer.serialize("reach", reach);
}

}  // namespace cardumen::problem
