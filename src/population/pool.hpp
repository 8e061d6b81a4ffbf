#pragma once

#include <functional>

#include "pareto/points.hpp"
#include "support/dice.hpp"

namespace cardumen::population {

/// What a search of several objectives chooses its next members from, on the host: the members, and then the trials.
struct Pool {
  pareto::Points costs;
  pareto::Reals violations;  // with any allowance forgiven; infinity where a value is NaN
  int members;
  int seats;
  double progress;  // from 0 to 1
  Dice dice;
  pareto::Reals& memory;  // the selector's own, from one generation to the next
};

/// Gives the next members, at least one. A short list is repeated to fill the seats.
using Selector = std::function<pareto::Indices(Pool& pool)>;

}  // namespace cardumen::population
