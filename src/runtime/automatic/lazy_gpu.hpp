#pragma once

#include <atomic>
#include <mutex>

#include "runtime/device.hpp"
#include "support/forked_call.hpp"

namespace cardumen::runtime {

/// The GPU that `auto` may move to: the one that CARDUMEN_GPU names, or else the first. Its driver is not started
/// before `load`, which any thread may call.
class LazyGpu {
 public:
  LazyGpu(std::optional<std::string> name, DeviceOptions options, bool may_fork_later);

  /// A process that has started a GPU's driver cannot use it in a later `fork`. So where the caller may fork, `gains`
  /// tries the GPU in a child process, which is asked again each time that the search has lasted twice as long.
  /// Returns whether `load` may be called. Throws DeviceError for what the child threw.
  bool may_load(const std::function<bool()>& gains, double seconds_so_far, bool wait);

  /// Null if the machine has no GPU. Throws DeviceError or InputError if it has one that cannot take the module.
  std::unique_ptr<Executable> load(std::shared_ptr<const ir::Module> module, const Launches& generation);

  /// Once `load` has succeeded.
  [[nodiscard]] const DeviceInfo& info() const { return device_->info(); }

  [[nodiscard]] bool is_ruled_out() const { return is_ruled_out_; }

  /// Returns whether that is news.
  bool rule_out() { return !is_ruled_out_.exchange(true); }

 private:
  std::optional<std::string> wanted_;
  DeviceOptions options_;
  std::atomic<bool> is_ruled_out_;
  std::mutex mutex_;
  std::unique_ptr<Device> device_;

  std::mutex trial_mutex_;
  bool needs_trial_;
  std::optional<ForkedCall> trial_;
  double next_trial_ = 0;
};

}  // namespace cardumen::runtime
