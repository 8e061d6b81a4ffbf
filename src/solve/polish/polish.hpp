#pragma once

#include <list>

#include "solve/logbook.hpp"
#include "solve/polish/descent.hpp"

namespace cardumen::solve {

/// Descends from each of some starts, as many at a time as fill a launch, and notes the best point that each has seen.
/// It ends early if the ledger has too little left for a whole stencil.
class Polish {
 public:
  Polish(Evaluator& evaluator, Ledger& ledger, std::vector<Find> starts, const Descent::Limits& limits);

  /// Launches the next probes, unless there are none. Until `receive`, it launches the same ones again.
  bool launch();
  void receive();

  /// Both, to the end or until the ledger says stop, for a traced problem.
  std::vector<Find> complete(Logbook& logbook);

  [[nodiscard]] bool is_over() const { return started_ == finds_.size() && runners_.empty(); }
  [[nodiscard]] const std::vector<Find>& finds() const { return finds_; }

  void keep(const Snapshot& snapshot);

 private:
  struct Runner {
    Descent descent;
    std::uint64_t number;

    void keep(const Snapshot& snapshot) {
      snapshot.keep("number", number);
      descent.keep(snapshot);
    }
  };

  [[nodiscard]] Runner runner(std::uint64_t number) const;

  Evaluator& evaluator_;
  Ledger& ledger_;
  std::vector<Find> finds_;
  Descent::Limits limits_;
  Reals coordinates_;
  std::uint64_t started_ = 0;
  std::list<Runner> runners_;
  Probes probes_;
};

}  // namespace cardumen::solve
