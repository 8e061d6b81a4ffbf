#include "solver/starts.hpp"

#include <algorithm>
#include <cmath>

#include "solver/local_search/log_scale.hpp"

namespace cardumen::solver {

std::vector<double> Starts::anywhere() {
  std::vector<double> genes = encoding_.lower();
  for (std::size_t k = 0; k < genes.size(); ++k) {
    const double share = uniform();
    genes[k] = std::clamp(genes[k] * (1 - share) + encoding_.upper()[k] * share, genes[k], encoding_.upper()[k]);
  }
  return genes;
}

std::vector<double> Starts::small() {
  constexpr int kMostHalvings = 10;
  std::vector<double> genes = anywhere();
  const auto depth = static_cast<double>(generator_() % kMostHalvings + 1);
  for (const int gene : encoding_.continuous_genes(false)) {
    const auto k = static_cast<std::size_t>(gene);
    const double least = std::clamp(0.0, encoding_.lower()[k], encoding_.upper()[k]);
    genes[k] = least + std::ldexp(genes[k] - least, -static_cast<int>(uniform() * (depth + 1)));
  }
  return genes;
}

std::vector<double> Starts::logarithmic(int depth) {
  const LogScale scale(depth);
  std::vector<double> genes = anywhere();
  for (const int gene : encoding_.continuous_genes(false)) {
    const auto k = static_cast<std::size_t>(gene);
    const double unit = scale.unit(encoding_, k);
    if (unit == 0) continue;
    const double low = scale.position(encoding_.lower()[k], unit);
    const double position = low + uniform() * (scale.position(encoding_.upper()[k], unit) - low);
    genes[k] = std::clamp(scale.value(position, unit), encoding_.lower()[k], encoding_.upper()[k]);
  }
  return genes;
}

/// No rung is 0 or a bound, where a function may well be undefined.
std::vector<std::vector<double>> Starts::ladders(const std::vector<double>& genes, int depth) {
  constexpr std::size_t kMostGenes = 64;
  constexpr int kHalvingsPerRung = 3;
  std::vector<int> chosen = encoding_.continuous_genes(false);
  while (chosen.size() > kMostGenes) {
    std::swap(chosen[generator_() % chosen.size()], chosen.back());
    chosen.pop_back();
  }
  std::vector<std::vector<double>> points;
  for (const int gene : chosen) {
    const auto k = static_cast<std::size_t>(gene);
    const double top = LogScale::largest_size(encoding_, k) * (0.25 + uniform() / 2);
    for (int halvings = 0; halvings < depth; halvings += kHalvingsPerRung) {
      for (const double value : {std::ldexp(top, -halvings), -std::ldexp(top, -halvings)}) {
        if (value > encoding_.lower()[k] && value < encoding_.upper()[k] && value != 0) {
          points.emplace_back(genes)[k] = value;
        }
      }
    }
  }
  return points;
}

std::vector<double> Starts::off_the_bounds(std::vector<double> genes) const {
  for (const int gene : encoding_.continuous_genes()) {
    const auto k = static_cast<std::size_t>(gene);
    const double margin = 1e-4 * encoding_.half_width(k);
    genes[k] = std::clamp(genes[k], encoding_.lower()[k] + margin, encoding_.upper()[k] - margin);
  }
  return genes;
}

std::vector<double> Starts::near(std::vector<double> genes) {
  const bool moves_all = generator_() % 2 == 0;
  const double reach = std::ldexp(1.0, -static_cast<int>(generator_() % 6));
  const std::size_t chosen = generator_() % genes.size();
  const std::size_t count = 1 + generator_() % 3;
  for (const auto& [variable, first] : encoding_.segments()) {
    for (auto k = static_cast<std::size_t>(first);
         !variable->is_permutation && k < static_cast<std::size_t>(first) + variable->lower.size(); ++k) {
      if (!moves_all && (k + genes.size() - chosen) % genes.size() >= count) continue;
      const double span = std::max(encoding_.half_width(k) * reach * (moves_all ? 0.5 : 1), 1.5 * spacing_[k]);
      genes[k] = std::clamp(genes[k] + (2 * uniform() - 1) * span, encoding_.lower()[k], encoding_.upper()[k]);
    }
  }
  return genes;
}

}  // namespace cardumen::solver
