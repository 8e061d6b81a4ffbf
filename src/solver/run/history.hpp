#pragma once

#include <map>

#include "solver/run/monitor.hpp"

namespace cardumen::solver {

/// How the best value fell. It holds a bounded number of entries, however long the search.
class History {
 public:
  struct Entry {
    std::int64_t generations;
    std::int64_t evaluations;
    double seconds;
    Fitness best;
  };

  /// Keeps an observation that is better than all before. The counts of runs that are searched apart add up.
  void note(const Observation& observation);
  /// Ends it with the totals of a result.
  void close(const Entry& last);
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  /// It is a stable part of a checkpoint.
  void serialize(const Serializer& serializer);

 private:
  std::vector<Entry> entries_;
  std::map<int, Entry> latest_;  // of each run
  Entry total_{};
};

}  // namespace cardumen::solver
