#pragma once

#include "compare/comparison.hpp"

namespace cardumen::compare {

/// What a job's time goes to, set-up aside.
enum class Bottleneck : std::uint8_t { launches, copies, memory, arithmetic };

constexpr std::array<std::string_view, 4> kBottleneckNames{"launches", "copies", "memory traffic", "arithmetic"};

/// One size of a search on one device, scaled up from a few generations.
struct Sample {
  int population;
  Row row;
  std::array<double, kBottleneckNames.size()> shares{};

  [[nodiscard]] Bottleneck limit() const {
    return static_cast<Bottleneck>(std::max_element(shares.begin(), shares.end()) - shares.begin());
  }
};

/// A device that stays open while searches of many sizes are timed on it.
class DeviceBenchmark {
 public:
  DeviceBenchmark(const std::string& name, const runtime::DeviceOptions& options, double seconds_finding);

  /// Puts a search's code in the cache, and runs it once.
  void warm_up(const problem::Problem& problem, solver::Options options);

  /// The options have a population and a number of generations. Throws InputError if the search does not fit.
  Sample sample(const problem::Problem& problem, const solver::Options& options);

  [[nodiscard]] const runtime::DeviceInfo& info() const { return device_->info(); }

  /// What a new process would wait for the driver, and this one no longer does.
  const double seconds_finding;

 private:
  double bytes_per_second(double working_bytes);

  Stopwatch opening_;
  std::unique_ptr<runtime::Device> device_;
  double seconds_opening_;
  std::map<int, double> bandwidths_;  // by the logarithm of the bytes
};

/// The CPU, and then each CUDA and OpenCL device that opens.
std::vector<DeviceBenchmark> open_benchmarks(const runtime::DeviceOptions& options,
                                             std::vector<UnavailableDevice>& unavailable_devices);

}  // namespace cardumen::compare
