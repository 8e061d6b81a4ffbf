#pragma once

#include "run/run.hpp"

namespace cardumen::solve {

/// For `auto` with a traced problem on the CPU, each thread takes whole seeds, and they share the compiled code.
int seeds_at_once(const problem::Problem& problem, const run::Options& options, const run::Watch& watch);

/// Every run that the options ask for. `own` is this process's device, and `shared` that of all the ranks together, or
/// the same one. The checkpoint may be null.
std::vector<run::RunResult> run_seeds(const problem::Problem& problem, run::Options& options, device::Device& own,
                                      device::Device& shared, run::Watch watch, run::Checkpoint* checkpoint);

}  // namespace cardumen::solve
