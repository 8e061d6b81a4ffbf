#pragma once

#include <list>

#include "solver/local_search/quasi_newton.hpp"
#include "solver/logbook.hpp"

namespace cardumen::solver {

/// Descends from each of some starts, as many at a time as fill a launch, and notes the best point that each has seen.
/// It ends early if the ledger has too little left for a whole stencil.
class Polish {
 public:
  Polish(Evaluator& evaluator, SearchState& state, std::vector<Individual> starts, const QuasiNewton::Limits& limits);

  /// Launches the next probes, unless there are none. Until `receive`, it launches the same ones again.
  bool launch();
  void receive();

  /// Both, to the end or until the ledger says stop, for a traced problem.
  std::vector<Individual> complete(Logbook& logbook);

  [[nodiscard]] bool is_over() const { return started_ == finds_.size() && runners_.empty(); }
  [[nodiscard]] const std::vector<Individual>& finds() const { return finds_; }

  void serialize(const Serializer& serializer);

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
  std::vector<Individual> finds_;
  QuasiNewton::Limits limits_;
  Reals coordinates_;
  std::uint64_t started_ = 0;
  std::list<Runner> runners_;
  Probes probes_;
};

}  // namespace cardumen::solver
