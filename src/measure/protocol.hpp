#pragma once

#include "measure/gpu_monitor.hpp"
#include "measure/row.hpp"

namespace cardumen::measure {

/// A course loaded on one device, ready to be timed in several ways.
class Trial {
 public:
  /// Opens the device and runs the whole course once, as a user's first run would go. That is the warm-up, and
  /// what it loses to compilers and drivers counts as set-up. `seconds_so_far` went to tracing and to finding the
  /// device.
  Trial(const Course& course, const device::DeviceInfo& info, const device::DeviceOptions& options,
        double seconds_so_far);

  /// Repeats the course until its median time is steady. `threads` is 0 for all that the device has.
  Row measure(const std::string& mode, Driving driving, int threads = 0);

  /// What the warm-up found.
  [[nodiscard]] const std::vector<double>& best_genes() const { return best_genes_; }
  [[nodiscard]] run::Merit merit() const { return merit_; }

 private:
  void warm_up();
  void read_meters(Row& row, int batch);

  const Course& course_;
  GpuMonitor monitor_;
  std::optional<std::uint64_t> bytes_before_;
  std::unique_ptr<device::Device> device_;
  std::unique_ptr<device::Executable> executable_;
  double seconds_loading_;
  double seconds_settling_ = 0;  // the start of the warm-up, until the compiled code ran
  double evaluations_settling_ = 0;
  std::optional<double> seconds_setup_;
  double seconds_reading_ = 0;
  std::string fingerprint_;
  std::vector<double> best_genes_;
  run::Merit merit_{};
};

}  // namespace cardumen::measure
