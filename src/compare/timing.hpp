#pragma once

#include <functional>

#include "support/statistics.hpp"
#include "support/stopwatch.hpp"

namespace cardumen::compare {

struct Timing {
  double seconds;  // the median, for one repetition
  double spread;
  int repeats;
  double repetitions;  // in all
};

/// Times `work(repetitions)`, which must leave its device idle, in a few repeats of about so long. Shorter repeats come
/// first, as a warm-up.
inline Timing time_briefly(const std::function<void(int repetitions)>& work, double seconds_per_repeat = 0.008) {
  constexpr int kMostRepetitions = 1 << 16;
  constexpr std::size_t kRepeats = 5;
  constexpr std::size_t kLongRepeats = 2;
  std::vector<double> repeats;
  double total = 0;
  bool is_warm = false;
  for (int repetitions = 1;
       repeats.size() < (repeats.empty() || repeats[0] < 10 * seconds_per_repeat ? kRepeats : kLongRepeats);) {
    const Stopwatch clock;
    work(repetitions);
    const double seconds = clock.seconds();
    total += repetitions;
    if (is_warm) {
      repeats.push_back(seconds / repetitions);
    } else if (seconds > seconds_per_repeat / 2 || repetitions == kMostRepetitions) {
      is_warm = true;
    } else {
      repetitions = static_cast<int>(
          std::min<double>(repetitions * std::min(seconds_per_repeat / seconds, 8.0), kMostRepetitions));
    }
  }
  return {quartiles_of(repeats).median, spread_of(repeats), static_cast<int>(repeats.size()), total};
}

}  // namespace cardumen::compare
