#include "run/history.hpp"

namespace cardumen::run {

bool History::note(const Sighting& sighting) {
  constexpr std::size_t kMostEntries = 2000;
  if (earlier_searches_.evaluations + sighting.evaluations < latest_.evaluations) earlier_searches_ = latest_;
  latest_ = {earlier_searches_.generations + sighting.generations, earlier_searches_.evaluations + sighting.evaluations,
             sighting.seconds, sighting.best};
  if (!entries_.empty() && !(sighting.best < entries_.back().best)) return false;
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

void History::keep(const Snapshot& snapshot) { snapshot.keep("entries", entries_); }

}  // namespace cardumen::run
