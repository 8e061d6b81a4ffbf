#include "compare/cpu_energy.hpp"

#include <fstream>

#include "support/files.hpp"

namespace cardumen::compare {
namespace {

std::optional<double> joules_in(const std::filesystem::path& file) {
  double microjoules = 0;
  return std::ifstream(file) >> microjoules ? std::optional(microjoules / 1e6) : std::nullopt;
}

}  // namespace

/// AMD's counters go by Intel's name too. The other zones are parts of a package, or the same counter by another road.
CpuEnergy::CpuEnergy(const std::filesystem::path& folder) {
  std::error_code absent;
  for (const auto& zone : std::filesystem::directory_iterator(folder, absent)) {
    if (zone.path().filename().string().starts_with("intel-rapl:") &&
        read_bytes(zone.path() / "name").value_or("").starts_with("package")) {
      packages_.push_back({zone.path(), joules_in(zone.path() / "energy_uj")});
    }
  }
}

std::optional<double> CpuEnergy::joules() const {
  std::optional<double> total;
  for (const auto& [folder, first] : packages_) {
    const std::optional<double> now = joules_in(folder / "energy_uj");
    const std::optional<double> range = joules_in(folder / "max_energy_range_uj");
    if (!first || !now || !range) return std::nullopt;
    total = total.value_or(0) + *now - *first + (*now < *first ? *range : 0);
  }
  return total;
}

}  // namespace cardumen::compare
