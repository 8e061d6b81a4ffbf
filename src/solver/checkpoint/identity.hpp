#pragma once

#include "solver/run/monitor.hpp"

/// Whether a problem is the one that a checkpoint was made of.
namespace cardumen::solver {

/// Digests of a problem's formulas or traced code. They can be compared within one build.
struct Identity {
  std::string code;
  std::string data;
};

Identity identity_of(const problem::Problem& problem, ir::Type real);

/// Evaluates the best points of a record again. Throws InputError if the problem now gives other values there, beyond
/// its own noise, and beyond the rounding of an ordinary cost.
void check_record(const problem::Problem& problem, ir::Type real, const RunRecord& record, double ordinary_cost,
                  const Monitor& monitor);

}  // namespace cardumen::solver
