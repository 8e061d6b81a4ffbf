#pragma once

#include "solver/run/monitor.hpp"
#include "solver/run/result.hpp"

/// Whether a problem is the one that a checkpoint was made of.
namespace cardumen::solver {

/// Digests of a compiled problem. They can be compared where `tracer` is the same.
struct Identity {
  std::string tracer;
  std::string code;
  std::string data;
};

Identity identity_of(const problem::Problem& problem, ir::Type real);

/// Calls a black-box problem at the best points of a restored search. Throws InputError if it now gives other values
/// there, beyond its own noise.
void check_by_calling(const problem::Problem& problem, ir::Type real, const RunResult& stored, const Monitor& monitor);

/// Throws InputError if a compiled problem does not give the score that the search holds for its answer.
void check_answer(const problem::Problem& problem, ir::Type real, const RunResult& result);

}  // namespace cardumen::solver
