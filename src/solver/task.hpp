#pragma once

#include "problem/evaluation_batch.hpp"
#include "solver/search_state.hpp"

namespace cardumen::solver {

/// A piece of a search, made batch by batch. It can be saved between any two calls.
class Task {
 public:
  Task() = default;
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  virtual ~Task() = default;

  /// Starts the next batch, and returns whether there is one. On a compiled problem that may be many generations.
  virtual bool propose() = 0;
  /// What a black box must answer before `accept`.
  [[nodiscard]] virtual problem::EvaluationBatch batch() const = 0;
  /// Learns from the batch, and enters it in the search's state.
  virtual void accept() = 0;
  [[nodiscard]] virtual bool is_over() = 0;
  /// The best point of each of its starts.
  [[nodiscard]] virtual const std::vector<Individual>& results() const = 0;
  virtual void serialize(const Serializer& serializer) = 0;
};

}  // namespace cardumen::solver
