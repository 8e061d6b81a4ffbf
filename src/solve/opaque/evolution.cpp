#include "solve/opaque/evolution.hpp"

#include <algorithm>

namespace cardumen::solve {

Evolution::Evolution(const problem::Problem& problem, const run::Options& options, const run::Steering& steering,
                     device::Device& device, Ledger& ledger)
    : ledger_(ledger),
      blueprint_(problem, options, steering),
      executable_(blueprint_.load_on(device)),
      run_(blueprint_, *executable_) {}

void Evolution::tell() {
  const int count = run_.pending().count;
  run_.tell();
  ledger_.spend(count, run_.generation() > 0 ? 1 : 0, 0);
  if (const run::Merit merit = run_.merit(0); best_.genes.empty() || merit < best_.merit) {
    ledger_.offer(best_ = {merit, run_.best_genes(0)});
    last_gain_ = run_.generation();
  }
}

bool Evolution::is_outdone() {
  constexpr int kGenerationsPerLook = 8;
  constexpr double kLeastSpread = 1e-2;
  if (run_.generation() % kGenerationsPerLook != kGenerationsPerLook - 1 || best_.merit.violation > 0) return false;
  const std::vector<double> costs = run_.costs(0);
  const auto [least, most] = std::minmax_element(costs.begin(), costs.end());
  return *most - *least < kLeastSpread * (best_.merit.cost - ledger_.best().merit.cost);
}

bool Evolution::has_settled() const {
  return run_.generation() - last_gain_ >= run::default_patience(blueprint_.encoding.dimension()) ||
         static_cast<double>(ledger_.evaluations()) >= blueprint_.plan.timetable.paced_evaluations();
}

void Evolution::keep(const Snapshot& snapshot) {
  run_.keep(snapshot);
  best_.keep(snapshot.part("best"));
  snapshot.keep("last_gain", last_gain_);
}

}  // namespace cardumen::solve
