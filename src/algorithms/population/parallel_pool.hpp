#pragma once

#include "algorithms/population/selection.hpp"

namespace cardumen::population {

/// `Pool`, while a selector's stages for a GPU are traced. All its arithmetic is the host's, in the host's order.
///
/// A point has an index, in the pool, and a place in its sorted order: the feasible points by their costs, one
/// objective after another, and then the others by their violation.
class ParallelPool {
 public:
  /// Adds the stages that gather and sort the pool.
  ParallelPool(ir::Module& module, const Selection& selection);

  /// Adds the stages that slot the chosen, and returns all the launches.
  runtime::Launches slot(const Chosen& chosen);

  [[nodiscard]] Value size() const;
  [[nodiscard]] Value members() const { return lesser(counts_[kMembers], *slots_); }
  [[nodiscard]] Value slots() const { return *slots_; }
  [[nodiscard]] Value feasible() const { return lesser(counts_[kFeasible], *capacity_); }
  [[nodiscard]] Value progress() const;

  [[nodiscard]] Value index_at(Value place) const { return order_[place]; }
  [[nodiscard]] Value place_of(Value index) const { return places_[index]; }
  [[nodiscard]] Value violation(Value index) const;
  [[nodiscard]] Value cost(Value place, Index objective) const { return costs_[objective * *capacity_ + place]; }

  /// Draw `number` of the pool's generator, counted from 0.
  [[nodiscard]] Value uniform(Value number) const;

  [[nodiscard]] Value memory(Index k) const { return selection_.notes[k + int{Selection::kMemory}]; }
  [[nodiscard]] Value has_memory() const { return selection_.notes[int{Selection::kMemorySize}] > 0; }
  void remember(Index k, Value number) const { selection_.notes.put(k + int{Selection::kMemory}, number); }
  void set_memory_size(Value size) const { selection_.notes.put(int{Selection::kMemorySize}, size.to(Type::f64)); }

  /// As `Points::least` and `Points::greatest`.
  struct Range {
    trace::Vector least;
    trace::Vector greatest;
  };

  /// Adds a stage for the range of the feasible points that `counts`, by their place. With none feasible, the first
  /// stands for them.
  Range add_range(const std::function<Value(Value place)>& counts = nullptr);

  /// Adds a stage with an item for each feasible point's place.
  void for_each_feasible(const std::string& name, const std::function<void(Value place)>& body);

  /// A vector with room for so many numbers for each point.
  [[nodiscard]] trace::Vector vector(const std::string& name, Type type, int each = 1) const {
    return {module, name, type, std::int64_t{capacity} * each};
  }

  /// As `Points::scaled`.
  static Value scaled(Value cost, Value low, Value high);

  ir::Module& module;
  Stages stages;
  const int objectives;
  const int capacity;

 private:
  static constexpr int kMembers = 0;
  static constexpr int kFeasible = 1;

  void gather(Value index) const;
  void add_epsilon();

  const Selection& selection_;
  trace::Parameter slots_;
  trace::Parameter capacity_;
  trace::Parameter last_generation_;
  trace::Parameter last_count_;
  trace::Parameter paced_generations_;
  trace::Parameter seed_;
  trace::Matrix outcomes_;
  trace::Vector rows_;
  trace::Vector is_taken_;
  trace::Vector counts_;
  trace::Vector epsilon_;
  trace::Vector costs_;  // by objective, and then by place
  trace::Vector places_;
  Ranking order_;
};

}  // namespace cardumen::population
