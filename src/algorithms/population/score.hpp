#pragma once

#include "compiler/trace/buffer.hpp"
#include "problem/problem.hpp"

namespace cardumen::population {

using ir::Type;
using trace::Array;
using trace::Index;
using trace::Value;

/// How good a candidate is, in the one form that is ever compared. It holds no NaN.
struct Score {
  /// To be minimised. Infinity stands for NaN, and the largest finite number for infinity.
  Value cost;
  /// The sum of what the constraints are broken by, and infinity for NaN. The constant 0 in a problem with none.
  Value violation;

  static Score of(const problem::Problem& problem, const problem::Outcome& outcome);

  static Score worst(Type real);

  [[nodiscard]] Value is_undefined() const;

  /// With a violation of at most `epsilon` tolerated.
  [[nodiscard]] Score relaxed(Value epsilon) const;
};

double largest_finite(Type real);

/// Less violation wins, and then less cost (Deb, 2000).
Value is_better(const Score& a, const Score& b);

Score select(Value test, const Score& a, const Score& b);

using ScoreAt = std::function<Score(Value index)>;

/// The index of the best of `count` scores. Ties go to the lower index, so that every schedule agrees.
Value best_among(Index count, const ScoreAt& score_at);

/// Scores in state.
class Scores {
 public:
  Scores(ir::Module& module, const std::string& name, Type real, std::int64_t size, bool constrained);

  Score operator[](Index position) const;
  void put(Index position, const Score& score) const;

  [[nodiscard]] ir::BufferId costs() const { return costs_.id(); }
  [[nodiscard]] std::optional<ir::BufferId> violations() const {
    return violations_ ? std::optional(violations_->id()) : std::nullopt;
  }

 private:
  trace::Vector costs_;
  std::optional<trace::Vector> violations_;
};

}  // namespace cardumen::population
