#pragma once

#include "runtime/device.hpp"

namespace cardumen::runtime {

/// Throws DeviceError if the driver, NVRTC or a GPU is missing.
std::vector<DeviceInfo> list_cuda();

enum class CudaState : std::uint8_t { absent, idle, started };

/// Of the driver in this process, whoever may have started it. Asking does not start it.
CudaState cuda_state();

std::unique_ptr<Device> open_cuda(int number, const DeviceOptions& options);

}  // namespace cardumen::runtime
