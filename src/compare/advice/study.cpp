#include "compare/advice/study.hpp"

#include "solver/solve.hpp"
#include "support/error.hpp"

namespace cardumen::compare {
namespace {

constexpr double kSecondsOfSweep = 30;

/// The rest is a margin for the last sample, and for a report.
constexpr double kShareSwept = 0.85;

/// For the rows beside a budget comparison, and for the chart of a report.
constexpr double kSecondsOfShortSweep = 6;
constexpr double kSecondsOfConvergence = 1;
constexpr int kMostSeeds = 1000;

/// The rows are the samples at the population asked for, or at the largest that every device got to.
void take_rows(Study& study) {
  Comparison& comparison = study.comparison;
  const Series& cpu = study.sweep->series[0];
  std::vector<const Series*> own;
  std::size_t count = 0;
  while (count < cpu.samples.size() && cpu.samples[count].population <= *comparison.options.population) ++count;
  for (const Series& series : study.sweep->series) {
    if (series.dimension != cpu.dimension || series.precision != cpu.precision) continue;
    if (series.samples.empty()) {
      if (&series == &cpu) throw InputError("{}", *cpu.cut_short);
      comparison.unavailable_devices.push_back({series.device.name, *series.cut_short});
      continue;
    }
    own.push_back(&series);
    count = std::min(count, series.samples.size());
  }
  for (const Series* series : own) comparison.rows.push_back(series->samples[count - 1].row);
  comparison.options.population = cpu.samples[count - 1].population;
  comparison.evaluations = static_cast<std::int64_t>(comparison.rows[0].evaluations);
  comparison.verdict = judge(comparison.rows, comparison.generations);
}

void sample(Study& study, const problem::Problem& problem, const solver::Options& asked,
            const StudyOptions& study_options, const ComparisonMonitor& monitor) {
  const Stopwatch clock;
  Comparison& comparison = study.comparison;
  solver::Options& options = comparison.options;
  solver::check_options(problem, options);
  solver::check_objectives(problem, options);
  Sweep& swept = study.sweep.emplace();
  if (options.evaluations) {
    options.generations =
        std::min<std::int64_t>(*options.evaluations / *options.population, population::kMostGenerations);
  }
  if (!options.generations) options.generations = kDefaultGenerations;
  options.evaluations.reset();
  options.seconds = options.target = std::nullopt;
  comparison.generations = static_cast<int>(*options.generations);

  std::vector<DeviceBenchmark> benchmarks = open_benchmarks(
      {.threads = options.threads, .schedule = options.schedule, .warn = monitor.warn}, comparison.unavailable_devices);
  SweepPlan plan{kSecondsOfShortSweep, *options.population, false};
  if (study_options.sweep) {
    plan = {.seconds = kShareSwept * asked.seconds.value_or(kSecondsOfSweep) - clock.seconds(),
            .resized = study_options.resized};
  }
  sweep(problem, options, plan, benchmarks, monitor, swept);
  take_rows(study);
  if (!study_options.budget) return;

  std::vector<double> rates(benchmarks.size());
  for (std::size_t k = 0; k < benchmarks.size(); ++k) {
    const Series& series = swept.series[k];
    for (const Sample& each : series.samples) rates[k] = std::max(rates[k], *each.row.evaluations_per_second);
  }
  BudgetComparison& budget_comparison =
      study.budget_comparison.emplace(BudgetComparison{*study_options.budget, study_options.seeds});
  run_budget_comparison(budget_comparison, problem, asked, benchmarks, rates, monitor, comparison.unavailable_devices);
  for (Configuration& configuration : budget_comparison.configurations) {
    configuration.hourly_price = study_options.prices.of(configuration.device);
  }
  if (budget_comparison.recommendation) comparison.verdict = budget_comparison.recommendation->verdict;
}

/// What a report draws, where the questions have not measured it.
void measure_for_charts(Study& study, const problem::Problem& problem, const ComparisonMonitor& monitor) {
  solver::Options options = study.comparison.options;
  options.generations = study.comparison.generations;
  options.evaluations.reset();
  options.seconds = options.target = std::nullopt;
  if (!study.sweep) {
    std::vector<UnavailableDevice> known;
    std::vector<DeviceBenchmark> benchmarks =
        open_benchmarks({.threads = options.threads, .schedule = options.schedule}, known);
    sweep(problem, options, {.seconds = kSecondsOfShortSweep, .varies_all = false}, benchmarks, monitor,
          study.sweep.emplace());
  }
  if (study.budget_comparison) return;
  options.device = "cpu";
  options.seconds = kSecondsOfConvergence;
  study.convergence = solver::solve(problem, options).history.entries();
}

}  // namespace

void StudyOptions::read(const std::string& name, const std::string& text) {
  if (name == "price") prices.read(text);
  if (name == "seeds") seeds = static_cast<int>(solver::parse_count(text, 1, kMostSeeds));
  if (name == "budget" && std::isinf(*(budget = solver::parse_real(text, true)))) throw InputError("must be finite");
}

Study study(const problem::Problem& problem, solver::Options options, const StudyOptions& study_options,
            const ComparisonMonitor& monitor, const problem::Problem* called) {
  if (!options.seed) options.seed = solver::draw_seed();
  options.profile = false;
  options.checkpoint.reset();
  options.checkpoint_every.reset();
  const solver::Options asked = options;
  if (study_options.budget && options.algorithm == "auto") options.algorithm.reset();
  Study found{.comparison = {with_comparison_defaults(problem, options)},
              .is_sampled = study_options.sweep || study_options.budget,
              .is_swept = study_options.sweep};
  if (found.is_sampled && !problem.is_compiled()) {
    throw InputError("a sweep or a budget weighs devices, and this objective runs on the CPU alone");
  }
  if (study_options.budget && problem.has_several_objectives() && problem.reference_costs(options.reference).empty()) {
    throw InputError(
        "a budget compares fronts by their hypervolume; give a reference, with the worst value of each objective that "
        "counts");
  }
  try {
    if (found.is_sampled) {
      sample(found, problem, asked, study_options, monitor);
    } else {
      found.comparison = compare(problem, options, monitor, called);
    }
    if (options.report && found.comparison.verdict && problem.is_compiled()) {
      measure_for_charts(found, problem, monitor);
    }
  } catch (const Interrupted&) {
    found.comparison.verdict.reset();
  }
  for (Row& row : found.comparison.rows) row.hourly_price = study_options.prices.of(row.device);
  if (!found.comparison.verdict) return found;
  if (problem.is_compiled()) found.break_even = study_options.prices.break_even(found.comparison.rows);
  if (found.comparison.has_gpu()) return found;
  found.comparison.verdict->reason.insert(0, "no GPU was measured; ");
  if (problem.is_compiled()) found.gpu_bound = bound_for(problem, found.comparison);
  return found;
}

}  // namespace cardumen::compare
