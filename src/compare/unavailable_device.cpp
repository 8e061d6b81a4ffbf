#include "compare/unavailable_device.hpp"

#include "runtime/devices.hpp"
#include "support/error.hpp"
#include "support/stopwatch.hpp"

namespace cardumen::compare {

void unless_unavailable(std::vector<UnavailableDevice>& unavailable_devices, const std::string& device,
                        const std::function<void()>& work) {
  try {
    work();
  } catch (const DeviceError& error) {
    unavailable_devices.push_back({device, error.what()});
  } catch (const InputError& error) {
    unavailable_devices.push_back({device, error.what()});
  }
}

void for_each_other_device(std::vector<UnavailableDevice>& unavailable_devices,
                           const std::function<void(const runtime::DeviceInfo&, double seconds_finding)>& work) {
  for (const char* kind : {"cuda", "opencl"}) {
    const Stopwatch finding;
    std::vector<runtime::DeviceInfo> devices;
    unless_unavailable(unavailable_devices, kind, [&] { devices = runtime::devices_of_kind(kind); });
    const double seconds = finding.seconds();
    for (const runtime::DeviceInfo& info : devices) {
      unless_unavailable(unavailable_devices, info.name, [&] { work(info, seconds); });
    }
  }
}

}  // namespace cardumen::compare
