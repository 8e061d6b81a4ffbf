#pragma once

#include "report/comparison_tables.hpp"
#include "runtime/devices.hpp"
#include "solver/solve.hpp"

/// Reports for a terminal.
namespace cardumen::report {

std::string stop_text(const solver::Result& result);

std::string headline(const solver::Result& result);

/// The answer's variables, a row each.
std::vector<Cells> answer_rows(const problem::Problem& problem, const solver::Solution& solution);
std::string constraints_text(const problem::Evaluation& evaluation);

/// How the search went and ended.
std::string account_text(const solver::Result& result);

/// Empty unless the search was profiled.
std::string profile_text(const solver::Result& result);

std::string result_text(const problem::Problem& problem, const solver::Result& result);
std::string progress_text(const problem::Problem& problem, const solver::Progress& progress);
std::string check_text(const problem::Problem& problem, const std::optional<problem::Evaluation>& evaluation);

/// Whether a whole population can be evaluated at once, and why.
std::string batching_text(const problem::Problem& problem);

std::string comparison_text(const problem::Problem& problem, const compare::Study& study, const Origin& origin);
std::string probe_text(const compare::Probe& probe);
std::string devices_text(const std::vector<runtime::Availability>& devices);
std::string catalogue_text();
std::string catalogue_markdown();

/// What sets an algorithm apart, beyond what all of them take.
std::string supports(const algorithms::Algorithm& algorithm);

}  // namespace cardumen::report
