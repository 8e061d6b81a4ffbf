#pragma once

#include "solver/run/result.hpp"

namespace cardumen::solver {

/// What speaks for the answer at the end of a round.
struct Evidence {
  Agreement agreement;
  int quiet_rounds;  // the last ones, that found nothing better
  double work;       // in operations, of which one core does some billions a second
  bool stands_out;   // it is feasible, and better than an ordinary point; starts agree on a plateau too
};

/// Whether a search with no budget should end here, and why.
std::optional<Stop> reason_to_end(const Evidence& evidence);

}  // namespace cardumen::solver
