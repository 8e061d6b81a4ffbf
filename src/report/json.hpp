#pragma once

#include "report/comparison_tables.hpp"
#include "runtime/devices.hpp"
#include "solver/solve.hpp"

namespace cardumen::report {

/// Every JSON document has this as its "version". Later versions may add keys, and change none.
constexpr int kJsonVersion = 1;

std::string result_json(const problem::Problem& problem, const solver::Result& result);
std::string comparison_json(const problem::Problem& problem, const compare::Study& study, const Origin& origin);
std::string probe_json(const compare::Probe& probe);
std::string profile_json(const runtime::Profile& profile);
std::string check_json(const problem::Problem& problem, const std::optional<problem::Evaluation>& evaluation);
std::string devices_json(const std::vector<runtime::Availability>& devices);
std::string catalogue_json();

}  // namespace cardumen::report
