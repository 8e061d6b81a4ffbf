#pragma once

#include "solver/run/run.hpp"

namespace cardumen::solver {

/// One search of a black-box problem. Communicator all make the same search, and share out the evaluations of outside
/// code.
RunResult run_by_calls(const problem::Problem& problem, const Options& options, runtime::Device& device,
                       const Monitor& monitor);

}  // namespace cardumen::solver
