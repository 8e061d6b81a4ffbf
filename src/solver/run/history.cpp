#include "solver/run/history.hpp"

namespace cardumen::solver {

bool History::note(const Observation& observation) {
  constexpr std::size_t kMostEntries = 2000;
  if (earlier_searches_.evaluations + observation.evaluations < latest_.evaluations) earlier_searches_ = latest_;
  latest_ = {earlier_searches_.generations + observation.generations,
             earlier_searches_.evaluations + observation.evaluations, observation.seconds, observation.best};
  if (!entries_.empty() && !(observation.best < entries_.back().best)) return false;
  if (entries_.size() == kMostEntries) {
    std::erase_if(entries_, [first = entries_.data()](const Entry& entry) { return (&entry - first) % 2 == 1; });
  }
  entries_.push_back(latest_);
  return true;
}

void History::close(const Entry& last) {
  while (!entries_.empty() && entries_.back().evaluations >= last.evaluations) entries_.pop_back();
  entries_.push_back(last);
}

void History::serialize(const Serializer& serializer) { serializer.serialize("entries", entries_); }

}  // namespace cardumen::solver
