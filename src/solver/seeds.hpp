#pragma once

#include "solver/run/run.hpp"

namespace cardumen::solver {

/// For `auto` with a traced problem on the CPU, each thread takes whole seeds, and they share the compiled code.
int seeds_at_once(const problem::Problem& problem, const Options& options, const Monitor& monitor);

/// Every run that the options ask for. `own` is this process's device, and `shared` that of all the ranks together, or
/// the same one. The checkpoint may be null.
std::vector<RunResult> run_seeds(const problem::Problem& problem, Options& options, runtime::Device& own,
                                 runtime::Device& shared, Monitor monitor, Checkpoint* checkpoint);

}  // namespace cardumen::solver
