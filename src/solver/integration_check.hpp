#pragma once

#include "solver/run/result.hpp"

namespace cardumen::solver {

/// Whether a figure from fixed steps stands beside that of an accurate integration. `ordinary` is its size at an
/// ordinary point, beside which a perfect fit is 0 either way.
bool integrations_agree(double fixed, double accurate, double ordinary);

/// Why the answer of a problem that integrates in fixed steps cannot be trusted, if so.
std::optional<std::string> integration_error(const problem::Problem& problem, const Solution& best, double ordinary);

}  // namespace cardumen::solver
