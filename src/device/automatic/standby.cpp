#include "device/automatic/standby.hpp"

#include <unistd.h>

#include <filesystem>

#include "device/devices.hpp"

namespace cardumen::device {
namespace {

/// An OpenCL driver for the CPU takes a while to load, and is then of no use. So OpenCL is asked only where Linux shows
/// a GPU.
bool has_gpu_files() {
  constexpr std::array kFiles{"/dev/dri", "/dev/kfd", "/dev/nvidiactl", "/dev/dxg", "/dev/mali0"};
  std::error_code unknown;
  return std::any_of(kFiles.begin(), kFiles.end(),
                     [&](const char* file) { return std::filesystem::exists(file, unknown); });
}

std::optional<std::string> first_gpu() {
  for (const std::string kind : {"cuda", "opencl"}) {
    if (kind == "opencl" && !has_gpu_files()) break;
    try {
      const DeviceInfo first = devices_of_kind(kind).at(0);
      if (!first.is_cpu) return kind;
    } catch (const DeviceError&) {
      // `cardumen devices` tells what is missing.
    }
  }
  return std::nullopt;
}

}  // namespace

std::unique_ptr<Executable> Standby::load(std::shared_ptr<const ir::Module> module, const Launches& fused) {
  // Drivers do not survive a fork.
  static const int kFirstProcess = getpid();
  const std::lock_guard lock(mutex_);
  if (!device_) {
    const std::optional<std::string> name = kFirstProcess != getpid() ? std::nullopt : wanted_ ? wanted_ : first_gpu();
    if (!name) return nullptr;
    // A device warns only that its bits may differ.
    device_ = open_device(*name, {.memory_limit = memory_limit_,
                                  .warn = [](const std::string& warning) { throw DeviceError("{}", warning); }});
  }
  return device_->load(std::move(module), fused);
}

}  // namespace cardumen::device
