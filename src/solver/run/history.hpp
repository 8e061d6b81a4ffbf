#pragma once

#include "solver/run/run.hpp"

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

  /// Keeps an observation that is better than all before, and says so. Searches that follow one another add up.
  bool note(const Observation& observation);

  /// Ends it with the totals of a result.
  void close(const Entry& last);

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

  void serialize(const Serializer& serializer);

 private:
  std::vector<Entry> entries_;
  Entry latest_{};
  Entry earlier_searches_{};
};

}  // namespace cardumen::solver
