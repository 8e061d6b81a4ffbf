#pragma once

#include "report/comparison_tables.hpp"
#include "solve/solve.hpp"

namespace cardumen::report {

std::string result_page(const problem::Problem& problem, const solve::Result& result, run::History history,
                        const std::string& command);
std::string comparison_page(const problem::Problem& problem, const advice::Study& study, const Origin& origin);
std::string probe_page(const measure::Probe& probe, const std::string& command);

}  // namespace cardumen::report
