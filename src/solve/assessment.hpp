#pragma once

#include "run/options.hpp"
#include "run/result.hpp"

namespace cardumen::solve {

/// The front of all the runs together, and how good it is.
struct Assessment {
  Assessment(const problem::Problem& problem, const run::Options& options, const std::vector<run::RunResult>& runs);

  run::Front front;
  pareto::Reals reference;  // as values; the one given, the problem's own, or one just beyond the front
  pareto::Hypervolume hypervolume{0, true};
  std::vector<double> run_hypervolumes;
  std::optional<double> igd;  // where the true front is known
};

}  // namespace cardumen::solve
