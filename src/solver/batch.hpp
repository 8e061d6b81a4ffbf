#pragma once

#include "solver/logbook.hpp"

namespace cardumen::solver {

/// Independent runs of one evolutionary algorithm, as a member of a portfolio.
struct Batch {
  std::string algorithm;
  int population;
  int runs;
  std::int64_t evaluations;  // for each run, at most
  population::StopCriteria stop_criteria;
  double work_per_evaluation;
};

/// Runs a batch, cut down to what the ledger has left, and returns each run's best. `options` gives the seed, the
/// precision, the target and any starting point.
std::vector<Individual> run_batch(const problem::Problem& problem, Options options, Batch batch,
                                  runtime::Device& device, SearchState& state, Logbook& logbook);

}  // namespace cardumen::solver
