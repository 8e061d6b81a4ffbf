#pragma once

#include "runtime/device.hpp"

namespace cardumen::runtime {

/// GPUs come first. Throws DeviceError if the loader is missing or finds no device.
std::vector<DeviceInfo> list_opencl();

std::unique_ptr<Device> open_opencl(int number, const DeviceOptions& options);

}  // namespace cardumen::runtime
