#pragma once

#include <optional>

#include "runtime/device.hpp"
#include "support/shared_library.hpp"

namespace cardumen::compare {

/// One NVIDIA GPU's own counters, through NVML. Whatever is missing or unsupported reads as nothing.
class GpuMonitor {
 public:
  /// NVML averages utilisation over a period of up to this long.
  static constexpr double kLongestPeriod = 1;

  explicit GpuMonitor(const runtime::DeviceInfo& info);
  GpuMonitor(const GpuMonitor&) = delete;
  GpuMonitor& operator=(const GpuMonitor&) = delete;
  ~GpuMonitor();

  /// The share of the last period in which a kernel ran, from 0 to 1.
  [[nodiscard]] std::optional<double> utilization() const;

  /// Since the driver was loaded. Volta and later have this counter.
  [[nodiscard]] std::optional<double> joules() const;

  /// By all processes together.
  [[nodiscard]] std::optional<std::uint64_t> used_bytes() const;

 private:
  template <class... Arguments>
  bool call(const char* symbol, Arguments... arguments) const;

  std::optional<SharedLibrary> library_;
  bool is_started_ = false;
  struct OpaqueGpu* gpu_ = nullptr;
};

}  // namespace cardumen::compare
