#pragma once

#include "solver/search_state.hpp"

namespace cardumen::solver {

/// How a portfolio is saved. It notes what each member found, and the state of the one in hand. A portfolio that
/// resumes starts again from the top, and its members give those finds at once until it is where it was.
class Logbook {
 public:
  using Keep = std::function<void(const Serializer&)>;

  Logbook(SearchState& state, const Monitor& monitor);

  std::vector<Individual> member(const std::function<std::vector<Individual>()>& work);

  /// For a member as it begins: its state, if it is the one that was in hand.
  [[nodiscard]] std::optional<Serializer> unfinished();

  /// For a member, between two launches. Returns `must_stop`.
  bool pause(bool must_stop, const Keep& serialize);

  /// At the end of the search.
  void close();

 private:
  void keep_state(const Serializer& serializer);
  void save(Serializer::Fields& fields, const Keep& keep_unfinished);

  SearchState& state_;
  const Communicator* ranks_;
  CheckpointSection section_;
  Serializer::Fields saved_;
  std::int64_t finished_ = 0;  // in `saved_`
  std::int64_t members_ = 0;   // begun
  bool has_unfinished_ = false;
};

}  // namespace cardumen::solver
