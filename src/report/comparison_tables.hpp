#pragma once

#include "advice/study.hpp"
#include "measure/probe/probe.hpp"
#include "report/layout.hpp"

/// The parts of a comparison that a terminal and a page both show.
namespace cardumen::report {

/// How the user named the problem, so that a command can be recommended.
struct Origin {
  std::vector<std::string> problem_words;  // on a command line; empty in Python
  std::string command;
};

std::string label_of(const measure::Row& row);
std::string label_of(const device::DeviceInfo& device);
std::string label_of(const advice::Entrant& entrant);
std::string heading_of(const problem::Problem& problem, const measure::Comparison& comparison);
std::string verdict_of(const measure::Comparison& comparison);

Table timings(const advice::Study& study);

/// Utilisation, memory, energy and cost. Empty if none of them was measured.
Table resources(const std::vector<measure::Row>& rows);

Cells notes(const advice::Study& study);
Cells notes(const std::vector<measure::Absence>& absences);

/// The series of one dimension and precision.
struct SweepPart {
  std::string heading;
  std::vector<const measure::Series*> series;
  Table table;
  Cells notes;  // where each device breaks even, and what was skipped
};

std::vector<SweepPart> parts_of(const advice::Study& study);

std::string heading_of(const advice::Contest& contest);
Table standings(const problem::Problem& problem, const advice::Contest& contest);

/// For the shell, or for Python.
std::string recommended_command(const advice::Contest& contest, const Origin& origin);

std::string figure_text(const measure::Figure& figure);

}  // namespace cardumen::report
