#pragma once

#include <functional>

#include "support/statistics.hpp"
#include "support/stopwatch.hpp"

namespace cardumen::compare {

struct Timing {
  double seconds;  // the median, for one repetition
  double spread;
  int laps;
  double repetitions;  // in all
};

/// Times `work(repetitions)`, which must leave its device idle, in a few laps of about so long. Shorter laps come
/// first, as a warm-up.
inline Timing time_briefly(const std::function<void(int repetitions)>& work, double seconds_per_lap = 0.008) {
  constexpr int kMostRepetitions = 1 << 16;
  constexpr std::size_t kLaps = 5;
  constexpr std::size_t kLongLaps = 2;
  std::vector<double> laps;
  double total = 0;
  bool is_warm = false;
  for (int repetitions = 1; laps.size() < (laps.empty() || laps[0] < 10 * seconds_per_lap ? kLaps : kLongLaps);) {
    const Stopwatch lap;
    work(repetitions);
    const double seconds = lap.seconds();
    total += repetitions;
    if (is_warm) {
      laps.push_back(seconds / repetitions);
    } else if (seconds > seconds_per_lap / 2 || repetitions == kMostRepetitions) {
      is_warm = true;
    } else {
      repetitions =
          static_cast<int>(std::min<double>(repetitions * std::min(seconds_per_lap / seconds, 8.0), kMostRepetitions));
    }
  }
  return {quartiles_of(laps).median, spread_of(laps), static_cast<int>(laps.size()), total};
}

}  // namespace cardumen::compare
