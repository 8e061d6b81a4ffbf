#pragma once

#include "solve/logbook.hpp"

namespace cardumen::solve {

/// Independent runs of one evolutionary algorithm, as a member of a portfolio.
struct Batch {
  std::string algorithm;
  int population;
  int runs;
  std::int64_t evaluations;  // for each run, at most
  population::Goals goals;
  double work_per_evaluation;
};

/// Runs a batch, cut down to what the ledger has left, and returns each run's best. `options` gives the seed, the
/// precision, the target and any starting point.
std::vector<Find> run_batch(const problem::Problem& problem, run::Options options, Batch batch, device::Device& device,
                            Ledger& ledger, Logbook& logbook);

}  // namespace cardumen::solve
