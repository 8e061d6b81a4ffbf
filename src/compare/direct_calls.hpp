#pragma once

#include "compare/row.hpp"

namespace cardumen::compare {

/// Times so many generations of a search of a black-box problem, or their start, if they take long.
/// `generations` may instead be left to the options' time limit or target. Throws Interrupted.
struct DirectCalls {
  DirectCalls(
      const problem::Problem& problem, solver::Options options, std::optional<int> generations,
      const std::function<bool()>& is_interrupted = [] { return false; });

  Row row;
  int generations = 0;
  std::int64_t evaluations = 0;
};

}  // namespace cardumen::compare
