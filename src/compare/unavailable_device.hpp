#pragma once

#include "runtime/device.hpp"

namespace cardumen::compare {

struct UnavailableDevice {
  std::string device;
  std::string reason;
};

/// Notes why a device could not do some work. The options must have passed on the CPU, so that an InputError means
/// that the run does not fit this device.
void unless_unavailable(std::vector<UnavailableDevice>& unavailable_devices, const std::string& device,
                        const std::function<void()>& work);

/// Those of CUDA and OpenCL. Finding one starts its driver, which a run on it would wait for too.
void for_each_other_device(std::vector<UnavailableDevice>& unavailable_devices,
                           const std::function<void(const runtime::DeviceInfo&, double seconds_finding)>& work);

}  // namespace cardumen::compare
