#pragma once

#include "cardumen/options.hpp"
#include "run/history.hpp"
#include "solve/solve.hpp"

/// Between the public types and the engine's. Bad input throws InputError.
namespace cardumen::library {

std::vector<problem::Variable> variables_in(const Bounds& bounds);
run::Options engine_options(const Options& options);
problem::Gaps gaps_of(int values, int equalities, std::int64_t objectives);
Result public_result(const problem::Problem& problem, const solve::Result& result, run::History history);

}  // namespace cardumen::library
