#pragma once

#include "compare/device_benchmark.hpp"
#include "solver/run/history.hpp"
#include "support/statistics.hpp"

namespace cardumen::compare {

/// What one seed had reached when the time was up.
struct SeedResult {
  solver::History::Entry end;
  double seconds_to_answer;  // when it first had that value
  std::vector<solver::History::Entry> history{};
};

/// One way of spending the time on one device.
struct Configuration {
  std::string plan;
  runtime::DeviceInfo device;
  solver::Options options;  // as `run` would take them
  std::vector<SeedResult> seed_results{};
  std::optional<double> hourly_price{};

  double ordinary_cost = 0;  // for `solver::agree`

  /// The seed at this share of the way from the best to the worst.
  [[nodiscard]] const SeedResult& ranked(double share) const;

  [[nodiscard]] Quartiles generations() const;
  [[nodiscard]] Quartiles evaluations() const;
  [[nodiscard]] Quartiles seconds_to_answer() const;
  [[nodiscard]] std::optional<double> cost() const;
};

struct Recommendation {
  std::size_t configuration;
  bool more_buys_nothing;
  Verdict verdict;
};

/// The same wall time, set-up included, for each plan on each device.
struct BudgetComparison {
  double seconds;
  int seeds;
  std::vector<Configuration> configurations{};
  std::optional<Recommendation> recommendation{};
};

/// Among the configurations that are as good as the best, within the spread of its seeds: one on the CPU if there is
/// one, and then the better or the sooner.
Recommendation recommend(const problem::Problem& problem, const std::vector<Configuration>& configurations);

/// `asked` is as the user gave it, with a seed. `rates` has each stand's evaluations per second, or 0 to leave it out.
/// Fills `budget_comparison` as it goes, and throws Interrupted.
void run_budget_comparison(BudgetComparison& budget_comparison, const problem::Problem& problem,
                           const solver::Options& asked, std::vector<DeviceBenchmark>& benchmarks,
                           const std::vector<double>& rates, const ComparisonMonitor& monitor,
                           std::vector<UnavailableDevice>& unavailable_devices);

}  // namespace cardumen::compare
