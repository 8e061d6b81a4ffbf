#include "compare/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/messages.hpp"

namespace cardumen::compare {
namespace {

/// Timings drift by this much even when their repeats agree.
constexpr double kLeastNoise = 0.03;

/// Set-up happens once, so it has no spread of its own.
constexpr double kSetupNoise = 0.1;

double noise_of(const Row& row) {
  return std::max(row.spread, kLeastNoise) * (row.seconds_compute + row.seconds_transfer) +
         kSetupNoise * row.seconds_setup;
}

const Row* fastest(const std::vector<Row>& rows, const std::function<bool(const Row&)>& counts) {
  const Row* best = nullptr;
  for (const Row& row : rows) {
    if (counts(row) && (best == nullptr || row.seconds_total() < best->seconds_total())) best = &row;
  }
  return best;
}

std::string label_of(const Row& row) {
  return row.device.flag() + (row.device.is_cpu ? " (which is the CPU too)" : "");
}

/// When a longer run would turn the verdict.
std::string estimate(const Row& winner, const Row& loser, const std::string& loser_name, int generations) {
  const double saved =
      winner.seconds_per_generation.value_or(0) * (1 - kLeastNoise) - loser.seconds_per_generation.value_or(0);
  if (saved <= 0) return "";
  const double more = (loser.seconds_total() - winner.seconds_total()) /
                      (*winner.seconds_per_generation - *loser.seconds_per_generation);
  return fmt::format("; {} is faster per generation, and would repay its set-up after about {:.0f} generations",
                     loser_name, std::ceil(generations + more));
}

}  // namespace

const Row& best_cpu_row(const std::vector<Row>& rows) {
  return *fastest(rows, [](const Row& row) { return row.mode == "cpu" || row.mode == "simd"; });
}

Verdict judge(const std::vector<Row>& rows, int generations) {
  const Row& cpu = best_cpu_row(rows);
  const Row* other = fastest(
      rows, [](const Row& row) { return row.device.has_own_memory && row.transfer_mode == TransferMode::resident; });
  const std::string cpu_time = duration(cpu.seconds_total());
  if (other == nullptr) return {"cpu", fmt::format("the whole job takes {} on the CPU", cpu_time)};

  const std::string name = label_of(*other);
  const std::string other_time = duration(other->seconds_total());
  const double lead = cpu.seconds_total() - other->seconds_total();
  if (std::abs(lead) <= noise_of(cpu) + noise_of(*other)) {
    return {
        "cpu",
        fmt::format("too close to call: the whole job takes {} on the CPU and {} on {}", cpu_time, other_time, name),
        true};
  }
  if (lead > 0) {
    return {other->device.flag(),
            fmt::format("the whole job takes {} on {} and {} on the CPU, set-up and copies included{}", other_time,
                        name, cpu_time, estimate(*other, cpu, "the CPU", generations))};
  }
  return {"cpu", fmt::format("the whole job takes {} on the CPU and {} on {}, set-up and copies included{}", cpu_time,
                             other_time, name, estimate(cpu, *other, other->device.flag(), generations))};
}

}  // namespace cardumen::compare
