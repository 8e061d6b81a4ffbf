#pragma once

#include "report/comparison_tables.hpp"
#include "solver/solve.hpp"

namespace cardumen::report {

std::string result_page(const problem::Problem& problem, const solver::Result& result, const std::string& command);
std::string comparison_page(const problem::Problem& problem, const compare::Study& study, const Origin& origin);
std::string probe_page(const compare::Probe& probe, const std::string& command);

}  // namespace cardumen::report
