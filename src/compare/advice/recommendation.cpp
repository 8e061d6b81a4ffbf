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
    return solver::agree(each.end.best, median_of(configuration), configuration.options.precision,
                         configuration.ordinary_cost);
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

/// What the further evaluations of another device bought, from the same search with the same seeds on both.
std::string worth_of_device(const Configuration& slower, const Configuration& faster) {
  int better = 0;
  int equal = 0;
  const auto seeds = static_cast<int>(std::min(slower.seed_results.size(), faster.seed_results.size()));
  for (std::size_t k = 0; std::cmp_less(k, seeds); ++k) {
    const solver::Fitness& less = slower.seed_results[k].end.best;
    const solver::Fitness& more = faster.seed_results[k].end.best;
    const bool agree = solver::agree(less, more, slower.options.precision, slower.ordinary_cost);
    equal += agree ? 1 : 0;
    better += !agree && more < less ? 1 : 0;
  }
  const std::string start = fmt::format(". The same search made {:.3g} times the evaluations on {} as on {}",
                                        faster.evaluations().median / slower.evaluations().median, faster.device.flag(),
                                        slower.device.flag());
  if (seeds >= kFewestSeeds && equal == seeds) {
    return fmt::format("{}, and none of {} seeds ended better for it", start, seeds);
  }
  if (seeds >= kFewestSeeds && 2 * better > seeds) {
    return fmt::format("{}, and {} of {} seeds ended better for it", start, better, seeds);
  }
  return fmt::format("{}; {} of {} seeds ended better, which cannot tell whether that pays", start, better, seeds);
}

/// The same search on the device that made the most evaluations, or the fewest if this one did.
std::string worth_of_devices(const Configuration& chosen, const std::vector<Configuration>& configurations) {
  std::vector<const Configuration*> same;
  for (const Configuration& other : configurations) {
    if (other.plan == chosen.plan && other.options.algorithm == chosen.options.algorithm &&
        other.options.population == chosen.options.population && other.options.runs == chosen.options.runs &&
        other.evaluations().median > 0) {
      same.push_back(&other);
    }
  }
  if (same.empty()) return "";
  const auto [fewest, most] =
      std::ranges::minmax(same, {}, [](const Configuration* each) { return each->evaluations().median; });
  const Configuration& slower = most == &chosen ? *fewest : chosen;
  return most->device.name == slower.device.name || slower.evaluations().median == 0 ? ""
                                                                                     : worth_of_device(slower, *most);
}

}  // namespace

Recommendation recommend(const problem::Problem& problem, const std::vector<Configuration>& configurations) {
  auto is_as_good = [&](const Configuration& configuration, const solver::Fitness& bar) {
    const solver::Fitness own = median_of(configuration);
    const std::optional<double>& target = configuration.options.target;
    return own <= bar || solver::agree(own, bar, configuration.options.precision, configuration.ordinary_cost) ||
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
  reason += evidence + worth_of_devices(*chosen, configurations);
  return {static_cast<std::size_t>(chosen - configurations.data()),
          bought_nothing,
          {chosen->device.flag(), reason, chosen->device.has_own_memory != leader.device.has_own_memory}};
}

}  // namespace cardumen::compare
