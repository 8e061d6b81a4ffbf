#pragma once

#include "algorithms/population/stages.hpp"

namespace cardumen::population {

/// Finds the best of many scores: the leader of each chunk in one stage, and the best leader in the next.
class Best {
 public:
  Best(ir::Module& module, const std::string& name, int capacity)
      : leaders_(module, name + "_leaders", Type::i32, chunks_of(capacity)) {}

  void find_leader(Value chunk, Value count, const ScoreAt& score_at) const {
    const Value start = chunk * kChunk;
    leaders_.put(chunk,
                 start + best_among(lesser(count - start, kChunk), [&](Value j) { return score_at(start + j); }));
  }

  [[nodiscard]] Value among_leaders(Value count, const ScoreAt& score_at) const {
    return leaders_[best_among(chunks_of(count), [&](Value chunk) { return score_at(leaders_[chunk]); })];
  }

 private:
  trace::Vector leaders_;
};

}  // namespace cardumen::population
