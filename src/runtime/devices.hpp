#pragma once

#include "runtime/device.hpp"

namespace cardumen::runtime {

/// `name` is interpreter, sequential, cpu, cuda[:N] or opencl[:N]. Throws InputError for another
/// name, and DeviceError, naming what is missing, for a device that this machine lacks.
std::unique_ptr<Device> open_device(const std::string& name, const DeviceOptions& options = {});

/// The number, among those of its kind, of the device that a name opens in this process. Throws as `open_device` does.
int device_number(const std::string& name);

/// Throws InputError unless `name` has the form of a device's name, or is "auto".
void check_device_name(const std::string& name);

/// Those of "cuda" or "opencl". Throws DeviceError, naming what is missing, if there are none.
std::vector<DeviceInfo> devices_of_kind(const std::string& kind);

struct Availability {
  DeviceInfo info;
  std::optional<std::string> missing{};
};

/// Every device of this machine, and one entry for each kind that it lacks.
std::vector<Availability> list_devices();

}  // namespace cardumen::runtime
