#pragma once

#include "solver/run/monitor.hpp"
#include "solver/run/options.hpp"

namespace cardumen::solver {

/// Steps a Solver to its end, with the monitor's checkpoint. Ranks all make the same search, and share out its
/// evaluations.
RunResult run_solver(const problem::Problem& problem, const Options& options, runtime::Device& device,
                     const Monitor& monitor);

}  // namespace cardumen::solver
