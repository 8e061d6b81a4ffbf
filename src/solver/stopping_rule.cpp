#include "solver/stopping_rule.hpp"

namespace cardumen::solver {
namespace {

/// The least of each that is enough. The fewer starts agree, the longer the search must have gone without finding
/// better.
struct Sufficient {
  double share_agreed;
  int agreed;
  int quiet_rounds;
  double work;
};

constexpr Sufficient kPatience{0, 0, 2, 4e9};
constexpr std::array kShortcuts{
    Sufficient{0.9, 20, 0, 5e7}, Sufficient{0.9, 6, 0, 1e9}, Sufficient{0.9, 2, 0, 4e9},
    Sufficient{0.3, 12, 1, 5e8}, Sufficient{0, 12, 2, 1e9},  Sufficient{0, 3, 1, 4e9},
};

/// Where few agree, so few starts can all have missed the best valley. Costly ones are not waited for past some work.
constexpr int kFewestStarts = 40;
constexpr double kWorkWithFewStarts = 1.2e10;

constexpr double kMostWork = 1e11;

}  // namespace

std::optional<Stop> reason_to_end(const Evidence& evidence) {
  auto is_met = [&](const Sufficient& least) {
    const auto [starts, agreed] = evidence.agreement;
    if (least.share_agreed == 0 && starts < kFewestStarts && evidence.work < kWorkWithFewStarts) return false;
    return agreed >= least.share_agreed * starts && agreed >= least.agreed &&
           evidence.quiet_rounds >= least.quiet_rounds && evidence.work >= least.work;
  };
  if (is_met(kPatience) || (evidence.stands_out && std::any_of(kShortcuts.begin(), kShortcuts.end(), is_met))) {
    return Stop::converged;
  }
  return evidence.work >= kMostWork ? std::optional(Stop::evaluations) : std::nullopt;
}

}  // namespace cardumen::solver
