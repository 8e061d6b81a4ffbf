#pragma once

#include "compare/comparison.hpp"

namespace cardumen::compare {

enum class Unit : std::uint8_t { seconds, bytes_per_second, operations_per_second };

struct Figure {
  std::string label;
  Unit unit;
  double value;
};

struct Finding {
  std::string name;
  std::string title;
  std::vector<Figure> figures{};
  std::string meaning{};
};

struct DeviceProbe {
  runtime::DeviceInfo device;
  std::vector<Finding> findings{};
};

/// What this machine's launches, copies, memory and arithmetic cost.
struct Probe {
  std::vector<DeviceProbe> devices;
  std::vector<UnavailableDevice> unavailable_devices;
  std::string summary;  // empty if it was interrupted
};

/// The length of the probe's arrays. Throws InputError.
int read_numbers_to_probe(const std::string& text);

/// With a `device` other than "auto", that one alone; it throws DeviceError if it is missing.
Probe probe(const std::string& device, int threads, int numbers, const ComparisonMonitor& monitor);

}  // namespace cardumen::compare
