#pragma once

#include "measure/lap.hpp"

namespace cardumen::measure {

/// The figures of one way of running the search. What could not be measured is empty.
struct Row {
  std::string mode;
  device::DeviceInfo device{};
  Driving driving = Driving::resident;

  // For the whole run.
  double seconds_setup = 0;
  double seconds_compute = 0;
  double seconds_transfer = 0;

  std::optional<double> seconds_per_generation{};
  std::optional<double> evaluations_per_second{};
  std::optional<double> speedup{};
  double spread = 0;  // half the interquartile range of the repeats, over their median
  int repeats = 0;
  double share_timed = 1;     // of the run's evaluations; the figures are scaled up from it
  std::string fingerprint{};  // empty where other arithmetic evaluates the objective
  std::optional<bool> was_cached{};
  bool is_interpreted = false;
  std::optional<double> gpu_utilization{};
  std::optional<std::uint64_t> gpu_memory_bytes{};

  [[nodiscard]] double seconds_total() const { return seconds_setup + seconds_compute + seconds_transfer; }
};

}  // namespace cardumen::measure
