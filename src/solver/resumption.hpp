#pragma once

#include "problem/problem.hpp"
#include "solver/run/checkpoint.hpp"
#include "solver/run/options.hpp"

namespace cardumen::solver {

enum class Entry : std::uint8_t {
  fresh,
  resumed,
  resumed_by_samples,  // of another release, whose IR cannot be compared
};

/// Enters a search in a new checkpoint, or makes sure that an old one is of this search and throws InputError if it is
/// not. `options` have their defaults. They get the checkpoint's seed, unless one was asked for, and its pace.
Entry enter(Checkpoint& checkpoint, const problem::Problem& problem, Options& options, bool has_own_seed);

}  // namespace cardumen::solver
