#pragma once

#include "compare/unavailable_device.hpp"
#include "compare/verdict.hpp"

namespace cardumen::compare {

constexpr int kDefaultGenerations = 200;

/// One search, timed in every way that this machine can run it.
struct Comparison {
  solver::Options options;  // with the defaults filled in
  int generations = 0;
  std::int64_t evaluations = 0;
  std::vector<Row> rows{};
  std::vector<UnavailableDevice> unavailable_devices{};
  std::optional<solver::Solution> best{};
  std::optional<Verdict> verdict{};  // nothing if it was interrupted

  [[nodiscard]] bool has_one_fingerprint() const;
  [[nodiscard]] bool has_gpu() const;
};

struct ComparisonMonitor {
  std::function<bool()> is_interrupted = [] { return false; };
  std::function<void(const std::string& mode)> announce = [](const std::string& /*mode*/) {};
  std::function<void(const std::string&)> warn = [](const std::string& /*warning*/) {};
};

/// Throws InputError for `auto`.
solver::Options with_comparison_defaults(const problem::Problem& problem, solver::Options options);

/// A time limit or a target is first turned into a number of generations, so that every row does the same search.
/// `called` is the same problem as a black-box one, for a first row named `python`. If `problem` is black-box too, that
/// row is the only one.
Comparison compare(const problem::Problem& problem, solver::Options options, const ComparisonMonitor& monitor,
                   const problem::Problem* called = nullptr);

}  // namespace cardumen::compare
