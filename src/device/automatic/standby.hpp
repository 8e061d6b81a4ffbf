#pragma once

#include <atomic>
#include <mutex>

#include "device/device.hpp"

namespace cardumen::device {

/// The GPU that `auto` may move to: the one that CARDUMEN_GPU names, or else the first. Nothing is touched before
/// `load`, which any thread may call.
class Standby {
 public:
  Standby(std::optional<std::string> name, double memory_limit)
      : wanted_(std::move(name)), memory_limit_(memory_limit), is_ruled_out_(wanted_ == "none") {}

  /// Null if the machine has no GPU. Throws DeviceError or InputError if it has one that cannot take the module.
  std::unique_ptr<Executable> load(std::shared_ptr<const ir::Module> module, const Launches& fused);

  /// Once `load` has succeeded.
  [[nodiscard]] const DeviceInfo& info() const { return device_->info(); }

  [[nodiscard]] bool is_ruled_out() const { return is_ruled_out_; }

  /// Returns whether that is news.
  bool rule_out() { return !is_ruled_out_.exchange(true); }

 private:
  std::optional<std::string> wanted_;
  double memory_limit_;
  std::atomic<bool> is_ruled_out_;
  std::mutex mutex_;
  std::unique_ptr<Device> device_;
};

}  // namespace cardumen::device
