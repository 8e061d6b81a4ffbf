#include "compare/advice/budget_comparison.hpp"

#include <bit>

#include "solver/solve.hpp"
#include "support/messages.hpp"

namespace cardumen::compare {
namespace {

/// A search stops between two batches of generations. One that ends later than this is read as it stood then.
constexpr double kGrace = 1.05;
constexpr double kSecondsOfGrace = 0.02;

constexpr int kMostCandidates = 1 << 20;
constexpr int kMostSmallRuns = 4096;

/// The large population, and the small runs together, are as many as can have this many generations in the time.
double generations_wanted(int dimension) { return std::clamp(100.0 * dimension, 300.0, 10'000.0); }

std::vector<Configuration> configurations_on(const runtime::DeviceInfo& device, const problem::Problem& problem,
                                             solver::Options options, double evaluations) {
  options.device = device.flag();
  if (options.runs) options.runs = 1;
  std::vector<Configuration> configurations;
  if (options.algorithm.value_or("auto") == "auto") {
    options.algorithm = "auto";
    if (options.set.empty() && !problem.has_several_objectives()) {
      configurations.push_back({"the default solver", device, options});
    }
    options.algorithm = solver::plain_algorithm(problem);
  }
  const int small = solver::SearchProgram(problem, options).plan.schedule.capacity();
  const double affordable = std::min<double>(evaluations / generations_wanted(problem.dimension()), kMostCandidates);
  const auto factor = static_cast<int>(std::bit_floor(static_cast<unsigned>(std::max(affordable / small, 2.0))));
  auto add = [&](const char* plan, int population, std::optional<int> runs) {
    configurations.push_back({plan, device, options});
    configurations.back().options.population = population;
    configurations.back().options.runs = runs;
  };
  add("one small population", small, options.runs);
  add("one large population", small * factor, options.runs);
  add("many small runs", small, std::min(factor, kMostSmallRuns));
  return configurations;
}

SeedResult attempt(const problem::Problem& problem, solver::Options options, double seconds_finding,
                   double ordinary_cost, const ComparisonMonitor& outer) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const double deadline = *options.seconds * kGrace + kSecondsOfGrace;
  SeedResult made{{0, 0, *options.seconds, {kInfinity, kInfinity}}, *options.seconds};
  if (seconds_finding >= *options.seconds) return made;
  *options.seconds -= seconds_finding;
  solver::History history;
  solver::Monitor monitor{.is_interrupted = outer.is_interrupted};
  monitor.observe = [&](solver::Observation seen) {
    if ((seen.seconds += seconds_finding) > deadline) return;
    history.note(seen);
    made.end = {seen.generations, seen.evaluations, seen.seconds, history.entries().back().best};
  };
  const solver::Result result = solver::solve(problem, options, monitor, outer.warn);
  if (result.stop() == solver::Stop::interrupted) throw Interrupted();
  if (const double now = seconds_finding + result.seconds; now <= deadline) {
    made.end = {result.generations(), result.evaluations(), now, result.best_run().best.fitness};
  }
  made.history = history.entries();
  made.history.push_back(made.end);
  made.seconds_to_answer = std::find_if(made.history.begin(), made.history.end(), [&](const auto& entry) {
                             return solver::agree(entry.best, made.end.best, options.precision, ordinary_cost);
                           })->seconds;
  return made;
}

Quartiles quartiles_over(const std::vector<SeedResult>& seed_results, const auto& figure) {
  std::vector<double> figures;
  for (const SeedResult& each : seed_results) figures.push_back(static_cast<double>(figure(each)));
  return quartiles_of(figures);
}

}  // namespace

const SeedResult& Configuration::ranked(double share) const {
  std::vector<const SeedResult*> order;
  for (const SeedResult& each : seed_results) order.push_back(&each);
  std::stable_sort(order.begin(), order.end(),
                   [](const SeedResult* a, const SeedResult* b) { return a->end.best < b->end.best; });
  return *order[static_cast<std::size_t>(std::lround(share * static_cast<double>(order.size() - 1)))];
}

Quartiles Configuration::generations() const {
  return quartiles_over(seed_results, [](const SeedResult& each) { return each.end.generations; });
}

Quartiles Configuration::evaluations() const {
  return quartiles_over(seed_results, [](const SeedResult& each) { return each.end.evaluations; });
}

Quartiles Configuration::seconds_to_answer() const {
  return quartiles_over(seed_results, [](const SeedResult& each) { return each.seconds_to_answer; });
}

std::optional<double> Configuration::cost() const {
  return cost_of(quartiles_over(seed_results, [](const SeedResult& each) { return each.end.seconds; }).median,
                 hourly_price);
}

void run_budget_comparison(BudgetComparison& budget_comparison, const problem::Problem& problem,
                           const solver::Options& asked, std::vector<DeviceBenchmark>& benchmarks,
                           const std::vector<double>& rates, const ComparisonMonitor& monitor,
                           std::vector<UnavailableDevice>& unavailable_devices) {
  solver::Options options = asked;
  options.generations = options.evaluations = std::nullopt;
  options.seconds = budget_comparison.seconds;
  std::vector<std::pair<DeviceBenchmark*, Configuration>> field;
  for (std::size_t k = 0; k < benchmarks.size(); ++k) {
    if (rates[k] == 0) continue;
    for (const Configuration& configuration :
         configurations_on(benchmarks[k].info(), problem, options, rates[k] * budget_comparison.seconds)) {
      field.emplace_back(&benchmarks[k], configuration);
    }
  }
  auto turns_left = static_cast<double>(field.size()) * budget_comparison.seeds;
  for (auto& place : field) {
    DeviceBenchmark& benchmark = *place.first;
    Configuration& configuration = place.second;
    configuration.ordinary_cost =
        problem.has_several_objectives() ? 0 : solver::ordinary_cost_of(problem, options.precision);
    unless_unavailable(unavailable_devices, fmt::format("{}, {}", configuration.device.name, configuration.plan), [&] {
      monitor.announce(fmt::format("{}, {}: compiling", configuration.device.name, configuration.plan));
      if (configuration.options.algorithm == "auto") {
        attempt(problem, configuration.options, 0, 0, monitor);
      } else {
        benchmark.warm_up(problem, configuration.options);
      }
      for (solver::Options own = configuration.options;
           std::ssize(configuration.seed_results) < budget_comparison.seeds;
           *own.seed += static_cast<std::uint64_t>(own.runs.value_or(1))) {
        monitor.announce(fmt::format("{}, {}, seed {} of {}; about {} left", configuration.device.name,
                                     configuration.plan, configuration.seed_results.size() + 1, budget_comparison.seeds,
                                     duration(turns_left-- * budget_comparison.seconds)));
        configuration.seed_results.push_back(
            attempt(problem, own, benchmark.seconds_finding, configuration.ordinary_cost, monitor));
      }
      budget_comparison.configurations.push_back(configuration);
    });
  }
  if (!budget_comparison.configurations.empty()) {
    budget_comparison.recommendation = recommend(problem, budget_comparison.configurations);
  }
}

}  // namespace cardumen::compare
