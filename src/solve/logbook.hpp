#pragma once

#include "solve/ledger.hpp"

namespace cardumen::solve {

/// How a portfolio is saved. It notes what each member found, and the state of the one in hand. A portfolio that
/// resumes starts again from the top, and its members give those finds at once until it is where it was.
class Logbook {
 public:
  using Keep = std::function<void(const Snapshot&)>;

  Logbook(Ledger& ledger, const run::Watch& watch);

  std::vector<Find> member(const std::function<std::vector<Find>()>& work);

  /// For a member as it begins: its state, if it is the one that was in hand.
  [[nodiscard]] std::optional<Snapshot> unfinished();

  /// For a member, between two launches. Returns `must_stop`.
  bool pause(bool must_stop, const Keep& keep);

  /// At the end of the search.
  void close();

 private:
  void keep_ledger(const Snapshot& snapshot);
  void save(Snapshot::Fields& fields, const Keep& keep_unfinished);

  Ledger& ledger_;
  const Ranks* ranks_;
  run::Bookmark bookmark_;
  Snapshot::Fields saved_;
  std::int64_t finished_ = 0;  // in `saved_`
  std::int64_t members_ = 0;   // begun
  bool has_unfinished_ = false;
};

}  // namespace cardumen::solve
