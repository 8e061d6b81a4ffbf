#include "compare/prices.hpp"

#include <cmath>

#include "compare/verdict.hpp"
#include "runtime/devices.hpp"
#include "solver/run/options.hpp"
#include "support/messages.hpp"

namespace cardumen::compare {

void Prices::read(const std::string& text) {
  for (const auto& pair : solver::parse_pairs(text)) {
    if (pair.first != "gpu") runtime::check_device_name(pair.first);
    const double price = with_context(pair.first, [&] { return solver::parse_real(pair.second, true); });
    if (std::isinf(price) || pair.first == "auto") throw InputError("'{}' is no device's price", printable(text));
    hourly_[pair.first] = price;
  }
}

std::optional<double> Prices::of(const runtime::DeviceInfo& device) const {
  for (const std::string& name : {device.name, device.kind(), std::string(device.is_cpu ? "cpu" : "gpu")}) {
    if (hourly_.contains(name)) return hourly_.at(name);
  }
  return std::nullopt;
}

std::vector<Prices::BreakEven> Prices::break_even(const std::vector<Row>& rows) const {
  std::vector<BreakEven> found;
  if (!hourly_.contains("cpu")) return found;
  std::map<std::string, double> unmeasured = hourly_;
  for (const Row& row : rows) {
    for (const std::string& name : {row.device.name, row.device.kind()}) unmeasured.erase(name);
    if (row.device.is_cpu || row.transfer_mode != TransferMode::resident || !of(row.device)) continue;
    unmeasured.erase("gpu");
    found.push_back({row.device.flag(), *of(row.device) / hourly_.at("cpu"),
                     best_cpu_row(rows).seconds_total() / row.seconds_total()});
  }
  for (const auto& [name, price] : unmeasured) {
    if (name == "gpu" || name.starts_with("cuda") || name.starts_with("opencl")) {
      found.push_back({name, price / hourly_.at("cpu")});
    }
  }
  return found;
}

}  // namespace cardumen::compare
