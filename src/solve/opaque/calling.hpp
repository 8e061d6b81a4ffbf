#pragma once

#include "run/run.hpp"

namespace cardumen::solve {

/// One search of an opaque problem. Ranks all make the same search, and share out the evaluations of outside code.
run::RunResult run_by_calls(const problem::Problem& problem, const run::Options& options, device::Device& device,
                            const run::Watch& watch);

}  // namespace cardumen::solve
