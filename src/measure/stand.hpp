#pragma once

#include "measure/comparison.hpp"

namespace cardumen::measure {

/// What a job's time goes to, set-up aside.
enum class Limit : std::uint8_t { launches, copies, memory, arithmetic };

constexpr std::array<std::string_view, 4> kLimitNames{"launches", "copies", "memory traffic", "arithmetic"};

/// One size of a search on one device, scaled up from a few generations.
struct Sample {
  int population;
  Row row;
  std::array<double, kLimitNames.size()> shares{};

  [[nodiscard]] Limit limit() const {
    return static_cast<Limit>(std::max_element(shares.begin(), shares.end()) - shares.begin());
  }
};

/// A device that stays open while searches of many sizes are timed on it.
class Stand {
 public:
  Stand(const std::string& name, const device::DeviceOptions& options, double seconds_finding);

  /// Puts a search's code in the cache, and runs it once.
  void warm_up(const problem::Problem& problem, run::Options options);

  /// The options have a population and a number of generations. Throws InputError if the search does not fit.
  Sample sample(const problem::Problem& problem, const run::Options& options);

  [[nodiscard]] const device::DeviceInfo& info() const { return device_->info(); }

  /// What a new process would wait for the driver, and this one no longer does.
  const double seconds_finding;

 private:
  double bytes_per_second(double working_bytes);

  Stopwatch opening_;
  std::unique_ptr<device::Device> device_;
  double seconds_opening_;
  std::map<int, double> bandwidths_;  // by the logarithm of the bytes
};

/// The CPU, and then each CUDA and OpenCL device that opens.
std::vector<Stand> open_stands(const device::DeviceOptions& options, std::vector<Absence>& absences);

}  // namespace cardumen::measure
