#pragma once

#include "compare/comparison.hpp"

namespace cardumen::compare {

/// From the maker's data sheet, at the boost clock.
struct Card {
  std::string_view name;
  double single_flops;  // a fused multiply-add counts as two
  double double_flops;
  double bytes_per_second;
  double cache_bytes;  // of the first two levels
  double hertz;
};

inline constexpr std::array kCards{
    Card{"T4", 8.14e12, 0.254e12, 320e9, 7e6, 1.59e9}, Card{"RTX 4090", 82.6e12, 1.29e12, 1008e9, 93e6, 2.52e9},
    Card{"A100 80GB", 19.5e12, 9.7e12, 2039e9, 64e6, 1.41e9}, Card{"H100 SXM", 66.9e12, 33.5e12, 3350e9, 88e6, 1.98e9}};

// No data sheet gives these two. They are assumed, and low.
constexpr double kLeastSecondsPerLaunch = 1e-6;
constexpr double kLeastSecondsOfSetup = 0.1;

/// The least that a generation asks of a GPU.
struct GpuDemand {
  double single_operations = 0;
  double double_operations = 0;
  double bytes = 0;    // of the members' genes
  double threads = 0;  // that evaluate the candidates
  double launches = 0;
};

/// The most that a card could gain over the measured CPU.
struct CardBound {
  std::string_view card;
  double seconds_per_generation;  // at least
  std::string_view limit;         // of a generation: "arithmetic", "memory traffic", "threads" or "launches"
  double per_generation;
  double whole_job;
};

struct GpuBound {
  GpuDemand demand;
  std::vector<CardBound> cards{};

  [[nodiscard]] double whole_job() const;
};

GpuBound bound_for(const GpuDemand& demand, const Row& cpu, int generations);

/// Nothing for a search that has no generations, or that does not fit in this machine's memory in one piece.
std::optional<GpuBound> bound_for(const problem::Problem& problem, const Comparison& comparison);

}  // namespace cardumen::compare
