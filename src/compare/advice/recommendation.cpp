#include "compare/advice/budget_comparison.hpp"
#include "support/messages.hpp"

namespace cardumen::compare {
namespace {

constexpr int kFewestSeeds = 3;

solver::Fitness median_of(const Configuration& configuration) { return configuration.ranked(0.5).end.best; }

std::string label_of(const Configuration& configuration) {
  return fmt::format("{} on {}", configuration.plan, configuration.device.flag());
}

std::string outcome_of(const problem::Problem& problem, const Configuration& configuration) {
  const solver::Fitness fitness = median_of(configuration);
  if (std::isinf(fitness.cost) && fitness.cost > 0) return "no value";
  return fitness.violation > 0 ? fmt::format("nothing feasible (a violation of {:.3g})", fitness.violation)
                               : fmt::format("{:.6g}", problem.cost_of(fitness.cost));
}

/// Whether more evaluations bought nothing, and the evidence. Only one search's own history can show that.
std::pair<bool, std::string> worth_of_more(const Configuration& configuration) {
  const auto seeds = std::ssize(configuration.seed_results);
  auto is_late = [&](const SeedResult& each) {
    return 2 * each.seconds_to_answer >= configuration.options.seconds.value();
  };
  if (const auto late = std::ranges::count_if(configuration.seed_results, is_late); late > 0) {
    return {false, fmt::format(". {} of {} seeds still improved in the second half of that time", late, seeds)};
  }
  auto agrees = [&](const SeedResult& each) {
    return solver::agree(each.end.best, median_of(configuration), configuration.options.precision);
  };
  if (seeds < kFewestSeeds || !std::ranges::all_of(configuration.seed_results, agrees)) {
    return {false,
            fmt::format(". This cannot tell whether more evaluations would help, since {}",
                        seeds < kFewestSeeds ? "it has too few seeds" : "the seeds stalled at different values")};
  }
  const double latest =
      std::ranges::max(configuration.seed_results, {}, &SeedResult::seconds_to_answer).seconds_to_answer;
  return {true, fmt::format(". More evaluations bought nothing within that time: all {} seeds had that value after {}",
                            seeds, duration(latest))};
}

}  // namespace

Recommendation recommend(const problem::Problem& problem, const std::vector<Configuration>& configurations) {
  auto is_as_good = [&](const Configuration& configuration, const solver::Fitness& bar) {
    const solver::Fitness own = median_of(configuration);
    const std::optional<double>& target = configuration.options.target;
    return own <= bar || solver::agree(own, bar, configuration.options.precision) ||
           (target && own.violation == 0 && own.cost <= problem.cost_of(*target));
  };
  const Configuration& leader =
      *std::min_element(configurations.begin(), configurations.end(),
                        [](const Configuration& a, const Configuration& b) { return median_of(a) < median_of(b); });
  const Configuration* chosen = &leader;
  for (const Configuration& configuration : configurations) {
    if (!is_as_good(configuration, leader.ranked(0.75).end.best)) continue;
    if (configuration.device.has_own_memory != chosen->device.has_own_memory) {
      if (!configuration.device.has_own_memory) chosen = &configuration;
    } else if (is_as_good(configuration, median_of(*chosen)) &&
               (!is_as_good(*chosen, median_of(configuration)) ||
                configuration.seconds_to_answer().median < chosen->seconds_to_answer().median)) {
      chosen = &configuration;
    }
  }

  const double seconds = chosen->options.seconds.value();
  const bool has_answer = median_of(*chosen).violation == 0 && std::isfinite(median_of(*chosen).cost);
  std::string reason =
      fmt::format("in {}, {} reaches {}", duration(seconds), chosen->plan, outcome_of(problem, *chosen));
  if (chosen->device.has_own_memory != leader.device.has_own_memory) {
    reason += fmt::format(", and {} is no better beyond the spread of its seeds", label_of(leader));
  }
  const auto [bought_nothing, evidence] = has_answer ? worth_of_more(*chosen) : std::pair<bool, std::string>{};
  reason += evidence;
  return {static_cast<std::size_t>(chosen - configurations.data()),
          bought_nothing,
          {chosen->device.flag(), reason, chosen->device.has_own_memory != leader.device.has_own_memory}};
}

}  // namespace cardumen::compare
