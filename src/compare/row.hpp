#pragma once

#include "compare/timed_run.hpp"

namespace cardumen::compare {

inline std::optional<double> cost_of(double seconds, std::optional<double> hourly_price) {
  return hourly_price ? std::optional(*hourly_price * seconds / 3600) : std::nullopt;
}

/// The figures of one way of running the search. What could not be measured is empty.
struct Row {
  std::string mode;
  runtime::DeviceInfo device{};
  TransferMode transfer_mode = TransferMode::resident;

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
  double evaluations = 0;
  std::optional<double> cpu_watts{};
  std::optional<double> gpu_watts{};
  std::optional<double> hourly_price{};

  [[nodiscard]] double seconds_total() const { return seconds_setup + seconds_compute + seconds_transfer; }

  /// Set-up aside. A GPU's row needs the GPU's own meter, and includes the CPU's where that can be read.
  [[nodiscard]] std::optional<double> joules() const {
    if (!(device.is_cpu ? cpu_watts : gpu_watts)) return std::nullopt;
    return (cpu_watts.value_or(0) + gpu_watts.value_or(0)) * (seconds_compute + seconds_transfer);
  }

  [[nodiscard]] std::optional<double> cost() const { return cost_of(seconds_total(), hourly_price); }

  [[nodiscard]] std::optional<double> evaluations_per(std::optional<double> spent) const {
    return spent ? std::optional(evaluations / *spent) : std::nullopt;
  }
};

}  // namespace cardumen::compare
