#pragma once

#include "solver/run/run.hpp"

namespace cardumen::solver {

/// The algorithm `auto`, for the seed in `options`. It works in rounds, each twice the work of the one before, and with
/// no budget it stops when enough independent starts agree. Work is counted in operations, never in time, so a seed
/// gives one result on every device.
RunResult run_portfolio(const problem::Problem& problem, const Options& options, runtime::Device& device,
                        const Monitor& monitor);

}  // namespace cardumen::solver
