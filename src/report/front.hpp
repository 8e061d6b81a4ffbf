#pragma once

#include "problem/columns.hpp"
#include "report/layout.hpp"
#include "solver/solve.hpp"

/// A front, for people and for spreadsheets. The result must have a summary of its front.
namespace cardumen::report {

std::string front_headline(const solver::FrontSummary& front_summary);

/// At most so many of its points, evenly spread, with the first few variables.
Table front_table(const problem::Problem& problem, const solver::Front& front, int most_rows);

/// A row for each point: the objectives, and then the variables.
std::string front_csv(const problem::Problem& problem, const solver::Front& front);

}  // namespace cardumen::report
