#pragma once

#include "compare/advice/study.hpp"
#include "compare/probe/probe.hpp"
#include "report/layout.hpp"

/// The parts of a comparison that a terminal and a page both show.
namespace cardumen::report {

/// How the user named the problem, so that a command can be recommended.
struct Origin {
  std::vector<std::string> problem_words;  // on a command line; empty in Python
  std::string command;
};

std::string label_of(const compare::Row& row);
std::string label_of(const runtime::DeviceInfo& device);
std::string label_of(const compare::Configuration& configuration);
std::string heading_of(const problem::Problem& problem, const compare::Comparison& comparison);
std::string verdict_of(const compare::Comparison& comparison);

Table timings(const compare::Study& study);

/// Utilisation, memory, energy and cost. Empty if none of them was measured.
Table resources(const std::vector<compare::Row>& rows);

Cells notes(const compare::Study& study);
Cells notes(const std::vector<compare::UnavailableDevice>& unavailable_devices);

/// The series of one dimension and precision.
struct SweepPart {
  std::string heading;
  std::vector<const compare::Series*> series;
  Table table;
  Cells notes;  // where each device breaks even, and what was skipped
};

std::vector<SweepPart> parts_of(const compare::Study& study);

std::string heading_of(const compare::BudgetComparison& budget_comparison);
Table standings(const problem::Problem& problem, const compare::BudgetComparison& budget_comparison);

/// For the shell, or for Python.
std::string recommended_command(const compare::BudgetComparison& budget_comparison, const Origin& origin);

std::string figure_text(const compare::Figure& figure);

}  // namespace cardumen::report
