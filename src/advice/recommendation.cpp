#include "advice/contest.hpp"
#include "support/words.hpp"

namespace cardumen::advice {
namespace {

/// So many times the evaluations ought to show.
constexpr double kMuchMore = 2;

run::Merit median_of(const Entrant& entrant) { return entrant.ranked(0.5).end.best; }

std::string label_of(const Entrant& entrant) { return fmt::format("{} on {}", entrant.plan, entrant.device.flag()); }

std::string outcome_of(const problem::Problem& problem, const Entrant& entrant) {
  const run::Merit merit = median_of(entrant);
  if (std::isinf(merit.cost) && merit.cost > 0) return "no value";
  return merit.violation > 0 ? fmt::format("nothing feasible (a violation of {:.3g})", merit.violation)
                             : fmt::format("{:.6g}", problem.cost_of(merit.cost));
}

}  // namespace

Recommendation recommend(const problem::Problem& problem, const std::vector<Entrant>& entrants) {
  auto is_as_good = [&](const Entrant& entrant, const run::Merit& bar) {
    const run::Merit own = median_of(entrant);
    const std::optional<double>& target = entrant.options.target;
    return own <= bar || run::agree(own, bar, entrant.options.precision) ||
           (target && own.violation == 0 && own.cost <= problem.cost_of(*target));
  };
  const Entrant& leader = *std::min_element(
      entrants.begin(), entrants.end(), [](const Entrant& a, const Entrant& b) { return median_of(a) < median_of(b); });
  const Entrant* chosen = &leader;
  const Entrant* busiest = &leader;
  for (const Entrant& entrant : entrants) {
    if (entrant.evaluations().median > busiest->evaluations().median) busiest = &entrant;
    if (!is_as_good(entrant, leader.ranked(0.75).end.best)) continue;
    if (entrant.device.has_own_memory != chosen->device.has_own_memory) {
      if (!entrant.device.has_own_memory) chosen = &entrant;
    } else if (is_as_good(entrant, median_of(*chosen)) &&
               (!is_as_good(*chosen, median_of(entrant)) ||
                entrant.seconds_to_answer().median < chosen->seconds_to_answer().median)) {
      chosen = &entrant;
    }
  }

  const double seconds = chosen->options.seconds.value();
  const bool has_answer = median_of(*chosen).violation == 0 && std::isfinite(median_of(*chosen).cost);
  std::string reason =
      fmt::format("in {}, {} reaches {}", duration(seconds), chosen->plan, outcome_of(problem, *chosen));
  if (chosen->device.has_own_memory != leader.device.has_own_memory) {
    reason += fmt::format(", and {} is no better beyond the spread of its seeds", label_of(leader));
  }
  const bool ends_early = has_answer && kMuchMore * chosen->seconds_to_answer().median < seconds;
  const bool outworked = has_answer && busiest->evaluations().median > kMuchMore * chosen->evaluations().median;
  if (ends_early) {
    reason += fmt::format(". More evaluations buy nothing: it had that value after {}",
                          duration(chosen->seconds_to_answer().median));
  } else if (outworked) {
    reason +=
        fmt::format(". More evaluations buy nothing: {} makes {:.1f} times as many, and reaches {}", label_of(*busiest),
                    busiest->evaluations().median / chosen->evaluations().median, outcome_of(problem, *busiest));
  } else if (has_answer) {
    reason += ", and was still improving in the second half of that time";
  }
  return {static_cast<std::size_t>(chosen - entrants.data()),
          ends_early || outworked,
          {chosen->device.flag(), reason, chosen->device.has_own_memory != leader.device.has_own_memory}};
}

}  // namespace cardumen::advice
