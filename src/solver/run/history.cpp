#include "solver/run/history.hpp"

namespace cardumen::solver {

void History::note(const Observation& observation) {
  constexpr std::size_t kMostEntries = 2000;
  const Entry earlier =
      std::exchange(latest_[observation.run], {observation.generations, observation.evaluations, 0, {}});
  total_ = {total_.generations + observation.generations - earlier.generations,
            total_.evaluations + observation.evaluations - earlier.evaluations, observation.seconds, observation.best};
  if (!entries_.empty() && !(observation.best < entries_.back().best)) return;
  if (entries_.size() == kMostEntries) {
    std::erase_if(entries_, [first = entries_.data()](const Entry& entry) { return (&entry - first) % 2 == 1; });
  }
  entries_.push_back(total_);
}

void History::close(const Entry& last) {
  while (!entries_.empty() && entries_.back().evaluations >= last.evaluations) entries_.pop_back();
  entries_.push_back(last);
}

void History::serialize(const Serializer& serializer) {
  pareto::Points rows{5};
  for (const auto& [generations, evaluations, seconds, best] : entries_) {
    rows.add(std::array{static_cast<double>(generations), static_cast<double>(evaluations), seconds, best.violation,
                        best.cost});
  }
  serializer.serialize("history", rows.costs);
  entries_.clear();
  for (int k = 0; k < rows.size(); ++k) {
    entries_.push_back(
        {std::llround(rows.at(k, 0)), std::llround(rows.at(k, 1)), rows.at(k, 2), {rows.at(k, 3), rows.at(k, 4)}});
  }
}

}  // namespace cardumen::solver
