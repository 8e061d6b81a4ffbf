#pragma once

#include "compare/gpu_monitor.hpp"
#include "compare/row.hpp"

namespace cardumen::compare {

/// A course loaded on one device, ready to be timed in several ways.
class RowTimer {
 public:
  /// Opens the device and runs the whole course once, as a user's first run would go. That is the warm-up, and
  /// what it loses to compilers and drivers counts as set-up. `seconds_so_far` went to tracing and to finding the
  /// device.
  RowTimer(const Workload& workload, const runtime::DeviceInfo& info, const runtime::DeviceOptions& options,
           double seconds_so_far);

  /// Repeats the course until its median time is steady. `threads` is 0 for all that the device has.
  Row measure(const std::string& mode, TransferMode transfer_mode, int threads = 0);

  /// What the warm-up found.
  [[nodiscard]] const std::vector<double>& best_genes() const { return best_genes_; }
  [[nodiscard]] solver::Fitness fitness() const { return fitness_; }

 private:
  void warm_up();
  void read_meters(Row& row, int batch);

  const Workload& workload_;
  GpuMonitor monitor_;
  std::optional<std::uint64_t> bytes_before_;
  std::unique_ptr<runtime::Device> device_;
  std::unique_ptr<runtime::Executable> executable_;
  double seconds_loading_;
  double seconds_settling_ = 0;  // the start of the warm-up, until the compiled code ran
  double evaluations_settling_ = 0;
  std::optional<double> seconds_setup_;
  double seconds_reading_ = 0;
  std::string fingerprint_;
  std::vector<double> best_genes_;
  solver::Fitness fitness_{};
};

}  // namespace cardumen::compare
