#include "measure/absence.hpp"

#include "device/devices.hpp"
#include "support/stopwatch.hpp"

namespace cardumen::measure {

void unless_absent(std::vector<Absence>& absences, const std::string& device, const std::function<void()>& work) {
  try {
    work();
  } catch (const DeviceError& error) {
    absences.push_back({device, error.what()});
  } catch (const InputError& error) {
    absences.push_back({device, error.what()});
  }
}

void for_each_other_device(std::vector<Absence>& absences,
                           const std::function<void(const device::DeviceInfo&, double seconds_finding)>& work) {
  for (const char* kind : {"cuda", "opencl"}) {
    const Stopwatch finding;
    std::vector<device::DeviceInfo> devices;
    unless_absent(absences, kind, [&] { devices = device::devices_of_kind(kind); });
    const double seconds = finding.seconds();
    for (const device::DeviceInfo& info : devices) unless_absent(absences, info.name, [&] { work(info, seconds); });
  }
}

}  // namespace cardumen::measure
