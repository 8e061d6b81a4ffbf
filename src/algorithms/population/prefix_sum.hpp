#pragma once

#include "algorithms/population/stages.hpp"

namespace cardumen::population {

/// Counts the members for which something holds, so that each can take the next place in a list. The truths are packed
/// 32 to a word, and the words' counts are scanned in segments, so the work is linear and a lookup takes no loop.
class PrefixSum {
 public:
  using Test = std::function<Value(Value index)>;

  PrefixSum(Stages& stages, When when, int capacity, const Count& count, const Test& holds);

  /// For how many lower indices it holds.
  [[nodiscard]] Value before(Value index) const;

  [[nodiscard]] Value total() const { return total_[0]; }

 private:
  int segment_shift_;  // a segment has so many words, as a power of two, that there are about as many segments
  trace::Parameter shift_;
  trace::Vector words_;
  trace::Vector in_segment_;  // before each word
  trace::Vector segments_;    // before each segment
  trace::Vector total_;
};

}  // namespace cardumen::population
