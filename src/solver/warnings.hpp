#pragma once

#include "solver/solve.hpp"

namespace cardumen::solver {

/// What a user should know before trusting a result.
std::vector<std::string> warnings_about(const problem::Problem& problem, const Result& result);

/// Why a result is no answer, if it is none.
std::optional<std::string> failure_of(const Result& result);

}  // namespace cardumen::solver
