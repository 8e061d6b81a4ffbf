#include "measure/prices.hpp"

#include <cmath>

#include "device/devices.hpp"
#include "run/options.hpp"
#include "support/words.hpp"

namespace cardumen::measure {

void Prices::read(const std::string& text) {
  for (const auto& pair : run::parse_pairs(text)) {
    device::check_device_name(pair.first);
    const double price = blaming(pair.first, [&] { return run::parse_real(pair.second, true); });
    if (std::isinf(price) || pair.first == "auto") throw InputError("'{}' is no device's price", printable(text));
    hourly_[pair.first] = price;
  }
}

std::optional<double> Prices::of(const device::DeviceInfo& device) const {
  for (const std::string& name : {device.name, device.kind(), std::string(device.is_cpu ? "cpu" : "")}) {
    if (hourly_.contains(name)) return hourly_.at(name);
  }
  return std::nullopt;
}

}  // namespace cardumen::measure
