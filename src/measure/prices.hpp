#pragma once

#include <map>

#include "device/device.hpp"

namespace cardumen::measure {

/// What an hour on each device costs, in any one currency.
class Prices {
 public:
  /// Adds those of "cpu=0.10,cuda=2.5". Throws InputError.
  void read(const std::string& text);

  /// That of "cuda:1", or else of "cuda". Whatever runs on the CPU costs what it does, unless it has its own.
  [[nodiscard]] std::optional<double> of(const device::DeviceInfo& device) const;

 private:
  std::map<std::string, double> hourly_;
};

}  // namespace cardumen::measure
