#pragma once

#include "measure/stand.hpp"
#include "run/history.hpp"
#include "support/statistics.hpp"

namespace cardumen::advice {

/// What one seed had reached when the time was up.
struct Attempt {
  run::History::Entry end;
  double seconds_to_answer;  // when it first had that value
  std::vector<run::History::Entry> history{};
};

/// One way of spending the time on one device.
struct Entrant {
  std::string plan;
  device::DeviceInfo device;
  run::Options options;  // as `run` would take them
  std::vector<Attempt> attempts{};
  std::optional<double> hourly_price{};

  /// The attempt at this share of the way from the best to the worst.
  [[nodiscard]] const Attempt& ranked(double share) const;

  [[nodiscard]] Quartiles generations() const;
  [[nodiscard]] Quartiles evaluations() const;
  [[nodiscard]] Quartiles seconds_to_answer() const;
  [[nodiscard]] std::optional<double> cost() const;
};

struct Recommendation {
  std::size_t entrant;
  bool more_buys_nothing;
  measure::Verdict verdict;
};

/// The same wall time, set-up included, for each plan on each device.
struct Contest {
  double seconds;
  int seeds;
  std::vector<Entrant> entrants{};
  std::optional<Recommendation> recommendation{};
};

/// Among the entrants that are as good as the best, within the spread of its seeds: one on the CPU if there is one, and
/// then the better or the sooner.
Recommendation recommend(const problem::Problem& problem, const std::vector<Entrant>& entrants);

/// `asked` is as the user gave it, with a seed. `rates` has each stand's evaluations per second, or 0 to leave it out.
/// Fills `contest` as it goes, and throws Interrupted.
void hold(Contest& contest, const problem::Problem& problem, const run::Options& asked,
          std::vector<measure::Stand>& stands, const std::vector<double>& rates, const measure::ComparisonWatch& watch,
          std::vector<measure::Absence>& absences);

}  // namespace cardumen::advice
