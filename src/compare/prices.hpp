#pragma once

#include <map>

#include "compare/row.hpp"

namespace cardumen::compare {

/// What an hour on each device costs, in any one currency.
class Prices {
 public:
  /// Adds those of "cpu=0.10,gpu=2.5". Throws InputError.
  void read(const std::string& text);

  /// That of "cuda:1", or else of "cuda", or else of "cpu" or "gpu".
  [[nodiscard]] std::optional<double> of(const runtime::DeviceInfo& device) const;

  /// For each priced GPU, measured or not, how fast it must be to cost less than the CPU for the same job.
  struct BreakEven {
    std::string device;
    double needed_speedup;
    std::optional<double> measured_speedup{};  // on the whole job
  };

  /// Empty without the CPU's price.
  [[nodiscard]] std::vector<BreakEven> break_even(const std::vector<Row>& rows) const;

 private:
  std::map<std::string, double> hourly_;
};

}  // namespace cardumen::compare
