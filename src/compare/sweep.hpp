#pragma once

#include "compare/device_benchmark.hpp"

namespace cardumen::compare {

/// One device at one dimension and precision, over ever larger populations.
struct Series {
  runtime::DeviceInfo device;
  int dimension;
  ir::Type precision;
  std::vector<Sample> samples{};
  std::optional<std::string> cut_short{};  // why larger populations were skipped
};

/// From which population on a device beats the CPU, among those measured on both. Nothing where it never does.
struct BreakEven {
  std::optional<double> per_generation;
  std::optional<double> whole_job;
  int largest;  // of those populations
};

/// Between two samples, on logarithmic scales. Nothing if they have no population in common.
std::optional<BreakEven> break_even(const Series& cpu, const Series& other);

struct Sweep {
  std::vector<Series> series;  // those of the problem as it was given come first, and in each group the CPU's

  /// Nothing for one of the CPU's own.
  [[nodiscard]] std::optional<BreakEven> break_even_of(const Series& other) const;
};

struct SweepPlan {
  double seconds;
  int largest_population = 1 << 20;
  bool varies_all = true;  // precision and dimension too
  std::function<problem::Problem(int dimension)> resized{};
};

/// The options have a population, which is among those swept, and a number of generations. Fills `found` as it goes,
/// and throws Interrupted.
void sweep(const problem::Problem& problem, const solver::Options& options, const SweepPlan& plan,
           std::vector<DeviceBenchmark>& benchmarks, const ComparisonMonitor& monitor, Sweep& found);

}  // namespace cardumen::compare
