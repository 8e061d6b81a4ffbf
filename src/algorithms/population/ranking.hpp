#pragma once

#include "algorithms/population/stages.hpp"

namespace cardumen::population {

/// Indices in order of their scores, best first, with ties to the lower index. Within a chunk each score
/// counts those before it; then sorted runs merge in pairs, each element finding its place by bisection.
class Ranking {
 public:
  Ranking(ir::Module& module, int capacity);

  void add_stages(Stages& stages, When when, const Count& count, const ScoreAt& score_at) const;

  /// By the first key, among equal ones by the second, and so on. No key is NaN. Returns the launches.
  using KeysAt = std::function<trace::Values(Value index)>;
  runtime::Launches add_sort(Stages& stages, When when, const Count& count, const KeysAt& keys_at) const;

  /// The index with this rank.
  Value operator[](Index rank) const { return order_[rank]; }

  /// For an order before the first ranking.
  void put(Index rank, Value index) const { order_.put(rank, index); }

 private:
  int capacity_;
  trace::Parameter half_;
  trace::Vector order_;  // merges go back and forth between two halves, and end in the first
};

}  // namespace cardumen::population
