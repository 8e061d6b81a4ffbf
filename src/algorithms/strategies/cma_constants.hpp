#pragma once

#include "compiler/trace/buffer.hpp"

namespace cardumen::algorithms {

/// The default weights and learning rates of active CMA-ES (Hansen, 2016, table 1).
struct CmaConstants {
  CmaConstants(int dimension, int samples);

  /// One step of an evolution path, which keeps the variance of its input.
  [[nodiscard]] trace::Value faded(ir::Module& module, trace::Value path, trace::Value step, const std::string& name,
                                   double rate) const;

  int parents;
  std::vector<double> weights;  // by rank; those after the parents' are negative
  double effective_parents;
  double sigma_path_rate;
  double sigma_damping;
  double path_rate;
  double rank_one_rate;
  double rank_mu_rate;
  double decay;            // of the covariance in one generation
  double expected_length;  // of a standard normal vector
  int generations_per_factor;
};

}  // namespace cardumen::algorithms
