#pragma once

#include "runtime/automatic/lazy_gpu.hpp"
#include "runtime/automatic/migration_policy.hpp"
#include "support/stopwatch.hpp"

namespace cardumen::runtime {

struct Move {
  double seconds;
  int generation;  // the first on the new device
  std::string to;
  std::string reason;
};

/// Starts every module on the CPU, and moves it to a GPU while that is faster. The bits do not change.
class AutomaticDevice : public Device {
 public:
  struct Rules {
    std::optional<std::string> gpu{};  // a device's name, or "none"
    double seconds_allowed = std::numeric_limits<double>::infinity();
    std::shared_ptr<const MigrationPolicy> policy = std::make_shared<MigrationPolicy>();
    bool may_fork_later = false;  // see Standby
  };

  AutomaticDevice(const DeviceOptions& options, Rules rules);

  std::unique_ptr<Executable> load(std::shared_ptr<const ir::Module> module, const Launches& generation) override;

  /// These two are for when its executables are gone.
  [[nodiscard]] const std::vector<Move>& moves() const { return moves_; }
  [[nodiscard]] std::optional<DeviceInfo> gpu_if_busier() const {
    return gpu_seconds_ > cpu_seconds_ ? std::optional(lazy_gpu_->info()) : std::nullopt;
  }

 private:
  friend class MovingExecutable;

  void note(int generation, const std::string& to, const std::string& reason);
  void give_up_gpu(const std::string& warning);

  std::unique_ptr<Device> cpu_;
  Rules rules_;
  std::function<void(const std::string&)> warn_;
  std::shared_ptr<LazyGpu> lazy_gpu_;
  Stopwatch clock_;
  std::mutex mutex_;
  std::vector<Move> moves_;
  std::atomic<double> cpu_seconds_ = 0;
  std::atomic<double> gpu_seconds_ = 0;
};

}  // namespace cardumen::runtime
