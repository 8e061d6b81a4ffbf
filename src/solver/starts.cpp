#include "solver/starts.hpp"

#include <algorithm>
#include <cmath>

namespace cardumen::solver {

double Starts::drawn_gene(std::size_t k) {
  const double share = uniform();
  return std::clamp(encoding_.lower()[k] * (1 - share) + encoding_.upper()[k] * share, encoding_.lower()[k],
                    encoding_.upper()[k]);
}

std::vector<double> Starts::anywhere(bool favours_small) {
  constexpr int kMostHalvings = 10;
  std::vector<double> genes;
  const auto depth = static_cast<double>(generator_() % kMostHalvings + 1);
  for (const auto& [variable, first] : encoding_.segments()) {
    for (int element = 0; element < variable->size(); ++element) {
      const std::size_t k = genes.size();
      genes.push_back(drawn_gene(k));
      if (!favours_small || variable->is_discrete() || variable->logarithmic) continue;
      const double least = std::clamp(0.0, encoding_.lower()[k], encoding_.upper()[k]);
      genes[k] = least + std::ldexp(genes[k] - least, -static_cast<int>(uniform() * (depth + 1)));
    }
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
