#pragma once

#include "report/layout.hpp"
#include "solver/solve.hpp"

/// A front, for people and for spreadsheets. The result must have an assessment.
namespace cardumen::report {

/// The objective's formula if that is a name, and otherwise "objective 2".
std::string objective_name(const problem::Problem& problem, int objective);

std::string front_headline(const solver::FrontSummary& front_summary);

/// At most so many of its points, evenly spread, with the first few variables.
Table front_table(const problem::Problem& problem, const solver::Front& front, int most_rows);

/// The names of the objectives, then any others, and then those of the variables.
std::string csv_header(const problem::Problem& problem, const Cells& others = {});

/// A row for each point: the objectives, and then the variables.
std::string front_csv(const problem::Problem& problem, const solver::Front& front);

}  // namespace cardumen::report
