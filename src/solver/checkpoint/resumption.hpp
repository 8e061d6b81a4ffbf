#pragma once

#include "solver/run/monitor.hpp"
#include "solver/run/options.hpp"

namespace cardumen::solver {

/// Enters a search in a new checkpoint, or makes sure that an old one is of this search and throws InputError if it is
/// not. Returns whether it is old. The engine's state stays only if this build can use it. `options` have their
/// defaults, and get the checkpoint's pace and, unless one was asked for, its seed.
bool enter(Checkpoint& checkpoint, const problem::Problem& problem, Options& options, bool has_own_seed,
           const Monitor& monitor);

}  // namespace cardumen::solver
