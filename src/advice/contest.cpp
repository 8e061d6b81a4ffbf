#include "advice/contest.hpp"

#include <bit>

#include "solve/solve.hpp"
#include "support/words.hpp"

namespace cardumen::advice {
namespace {

/// A search stops between two batches of generations. One that ends later than this is read as it stood then.
constexpr double kGrace = 1.05;
constexpr double kSecondsOfGrace = 0.02;

constexpr int kMostCandidates = 1 << 20;
constexpr int kMostSmallRuns = 4096;

/// The large population, and the small runs together, are as many as can have this many generations in the time.
double generations_wanted(int dimension) { return std::clamp(100.0 * dimension, 300.0, 10'000.0); }

std::vector<Entrant> entrants_on(const device::DeviceInfo& device, const problem::Problem& problem,
                                 run::Options options, double evaluations) {
  options.device = device.flag();
  if (options.runs) options.runs = 1;
  std::vector<Entrant> entrants;
  if (options.algorithm.value_or("auto") == "auto") {
    options.algorithm = "auto";
    if (options.set.empty() && !problem.has_several_objectives()) {
      entrants.push_back({"the default solver", device, options});
    }
    options.algorithm = run::plain_algorithm(problem);
  }
  const int small = run::Blueprint(problem, options).plan.timetable.capacity();
  const double affordable = std::min<double>(evaluations / generations_wanted(problem.dimension()), kMostCandidates);
  const auto factor = static_cast<int>(std::bit_floor(static_cast<unsigned>(std::max(affordable / small, 2.0))));
  auto add = [&](const char* plan, int population, std::optional<int> runs) {
    entrants.push_back({plan, device, options});
    entrants.back().options.population = population;
    entrants.back().options.runs = runs;
  };
  add("one small population", small, options.runs);
  add("one large population", small * factor, options.runs);
  add("many small runs", small, std::min(factor, kMostSmallRuns));
  return entrants;
}

Attempt attempt(const problem::Problem& problem, run::Options options, double seconds_finding,
                const measure::ComparisonWatch& outer) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const double deadline = *options.seconds * kGrace + kSecondsOfGrace;
  Attempt made{{0, 0, *options.seconds, {kInfinity, kInfinity}}, *options.seconds};
  if (seconds_finding >= *options.seconds) return made;
  *options.seconds -= seconds_finding;
  run::History history;
  run::Watch watch{.is_interrupted = outer.is_interrupted};
  watch.observe = [&](run::Sighting seen) {
    if ((seen.seconds += seconds_finding) > deadline) return;
    history.note(seen);
    made.end = {seen.generations, seen.evaluations, seen.seconds, history.entries().back().best};
  };
  const solve::Result result = solve::solve(problem, options, watch, outer.warn);
  if (result.stop() == run::Stop::interrupted) throw measure::Interrupted();
  if (const double now = seconds_finding + result.seconds; now <= deadline) {
    made.end = {result.generations(), result.evaluations(), now, result.best_run().best.merit};
  }
  made.history = history.entries();
  made.history.push_back(made.end);
  made.seconds_to_answer = std::find_if(made.history.begin(), made.history.end(), [&](const auto& entry) {
                             return run::agree(entry.best, made.end.best, options.precision);
                           })->seconds;
  return made;
}

Quartiles quartiles_over(const std::vector<Attempt>& attempts, const auto& figure) {
  std::vector<double> figures;
  for (const Attempt& each : attempts) figures.push_back(static_cast<double>(figure(each)));
  return quartiles_of(figures);
}

}  // namespace

const Attempt& Entrant::ranked(double share) const {
  std::vector<const Attempt*> order;
  for (const Attempt& each : attempts) order.push_back(&each);
  std::stable_sort(order.begin(), order.end(),
                   [](const Attempt* a, const Attempt* b) { return a->end.best < b->end.best; });
  return *order[static_cast<std::size_t>(std::lround(share * static_cast<double>(order.size() - 1)))];
}

Quartiles Entrant::generations() const {
  return quartiles_over(attempts, [](const Attempt& each) { return each.end.generations; });
}

Quartiles Entrant::evaluations() const {
  return quartiles_over(attempts, [](const Attempt& each) { return each.end.evaluations; });
}

Quartiles Entrant::seconds_to_answer() const {
  return quartiles_over(attempts, [](const Attempt& each) { return each.seconds_to_answer; });
}

std::optional<double> Entrant::cost() const {
  return measure::cost_of(quartiles_over(attempts, [](const Attempt& each) { return each.end.seconds; }).median,
                          hourly_price);
}

void hold(Contest& contest, const problem::Problem& problem, const run::Options& asked,
          std::vector<measure::Stand>& stands, const std::vector<double>& rates, const measure::ComparisonWatch& watch,
          std::vector<measure::Absence>& absences) {
  run::Options options = asked;
  options.generations = options.evaluations = std::nullopt;
  options.seconds = contest.seconds;
  std::vector<std::pair<measure::Stand*, Entrant>> field;
  for (std::size_t k = 0; k < stands.size(); ++k) {
    if (rates[k] == 0) continue;
    for (const Entrant& entrant : entrants_on(stands[k].info(), problem, options, rates[k] * contest.seconds)) {
      field.emplace_back(&stands[k], entrant);
    }
  }
  auto turns_left = static_cast<double>(field.size()) * contest.seeds;
  for (auto& place : field) {
    measure::Stand& stand = *place.first;
    Entrant& entrant = place.second;
    measure::unless_absent(absences, fmt::format("{}, {}", entrant.device.name, entrant.plan), [&] {
      watch.announce(fmt::format("{}, {}: compiling", entrant.device.name, entrant.plan));
      if (entrant.options.algorithm == "auto") {
        attempt(problem, entrant.options, 0, watch);
      } else {
        stand.warm_up(problem, entrant.options);
      }
      for (run::Options own = entrant.options; std::ssize(entrant.attempts) < contest.seeds;
           *own.seed += static_cast<std::uint64_t>(own.runs.value_or(1))) {
        watch.announce(fmt::format("{}, {}, seed {} of {}; about {} left", entrant.device.name, entrant.plan,
                                   entrant.attempts.size() + 1, contest.seeds,
                                   duration(turns_left-- * contest.seconds)));
        entrant.attempts.push_back(attempt(problem, own, stand.seconds_finding, watch));
      }
      contest.entrants.push_back(entrant);
    });
  }
  if (!contest.entrants.empty()) contest.recommendation = recommend(problem, contest.entrants);
}

}  // namespace cardumen::advice
