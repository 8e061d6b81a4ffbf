#pragma once

#include "compare/advice/budget_comparison.hpp"
#include "compare/advice/gpu_bound.hpp"
#include "compare/prices.hpp"
#include "compare/sweep.hpp"

namespace cardumen::compare {

/// What `compare` is asked beyond one search's times.
struct StudyOptions {
  bool sweep = false;
  std::optional<double> budget{};
  int seeds = 5;
  Prices prices{};
  std::function<problem::Problem(int dimension)> resized{};  // where the problem has a dimension

  /// Reads budget, seeds or price. Throws InputError, which does not repeat the name.
  void read(const std::string& name, const std::string& text);
};

struct Study {
  Comparison comparison;
  bool is_sampled = false;  // its rows are samples of a sweep, and none has run the whole search
  bool is_swept = false;    // a sweep was asked for; a short one also serves a budget comparison or a report
  std::optional<Sweep> sweep{};
  std::optional<BudgetComparison> budget_comparison{};
  std::vector<solver::History::Entry> convergence{};  // of the compared search, for a report
  std::optional<GpuBound> gpu_bound{};                // where no GPU was measured
  std::vector<Prices::BreakEven> break_even{};
};

/// `called` is as for `compare`.
Study study(const problem::Problem& problem, solver::Options options, const StudyOptions& study_options,
            const ComparisonMonitor& monitor, const problem::Problem* called = nullptr);

}  // namespace cardumen::compare
