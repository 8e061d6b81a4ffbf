#pragma once

#include "measure/row.hpp"

namespace cardumen::measure {

/// Times so many generations of a search of an opaque problem, on one core; or their start, if they take long.
/// `generations` may instead be left to the options' time limit or target. Throws Interrupted.
struct DirectCalls {
  DirectCalls(const problem::Problem& problem, run::Options options, std::optional<int> generations);

  Row row;
  int generations = 0;
  std::int64_t evaluations = 0;
};

}  // namespace cardumen::measure
