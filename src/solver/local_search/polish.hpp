#pragma once

#include <list>

#include "solver/local_search/quasi_newton.hpp"
#include "solver/task.hpp"

namespace cardumen::solver {

/// Descends from each of some starts, as many at a time as fill a launch, and notes the best point that each has seen.
/// It ends early if the budget has too little left for a whole stencil.
class Polish final : public Task {
 public:
  /// `depth` is that of the scale. With no iterations, the starts are only evaluated.
  Polish(Evaluator& evaluator, SearchState& state, std::vector<Individual> starts, const QuasiNewton::Limits& limits,
         int depth);

  /// Until `accept`, it launches the same probes again.
  bool propose() override;
  [[nodiscard]] problem::EvaluationBatch batch() const override { return evaluator_.batch(); }
  void accept() override;
  [[nodiscard]] bool is_over() override { return started_ == results_.size() && runners_.empty(); }
  [[nodiscard]] const std::vector<Individual>& results() const override { return results_; }
  void serialize(const Serializer& serializer) override;

 private:
  struct Runner {
    QuasiNewton descent;
    std::uint64_t number;

    void serialize(const Serializer& serializer) {
      serializer.serialize("number", number);
      descent.serialize(serializer);
    }
  };

  [[nodiscard]] Runner runner(std::uint64_t number) const;

  Evaluator& evaluator_;
  SearchState& state_;
  std::vector<Individual> results_;
  QuasiNewton::Limits limits_;
  Reals coordinates_;
  std::uint64_t started_ = 0;
  std::list<Runner> runners_;
  Probes probes_;
};

}  // namespace cardumen::solver
