#pragma once

#include "runtime/device.hpp"

namespace cardumen::runtime {

std::unique_ptr<Device> open_interpreter(DeviceOptions options);

/// Scalar code on one core. It needs a compiler, and waits for it.
std::unique_ptr<Device> open_sequential(DeviceOptions options);

std::unique_ptr<Device> open_cpu(DeviceOptions options);

/// What `cpu` compiles for on this machine.
codegen::Target cpu_target(const DeviceOptions& options);

/// The processor's own name for itself.
std::string cpu_model();

}  // namespace cardumen::runtime
