#include "solver/opaque/evolution.hpp"

#include <algorithm>

namespace cardumen::solver {

Evolution::Evolution(const problem::Problem& problem, const Options& options, const RunSettings& run_settings,
                     runtime::Device& device, SearchState& state)
    : state_(state),
      program_(problem, options, run_settings),
      executable_(program_.load_on(device)),
      run_(program_, *executable_) {}

void Evolution::tell() {
  const int count = run_.pending().count;
  run_.tell();
  state_.spend(count, run_.generation() > 0 ? 1 : 0, 0);
  if (const Fitness fitness = run_.fitness(0); best_.genes.empty() || fitness < best_.fitness) {
    state_.offer(best_ = {fitness, run_.best_genes(0)});
    last_gain_ = run_.generation();
  }
}

bool Evolution::is_outdone() {
  constexpr int kGenerationsPerLook = 8;
  constexpr double kLeastSpread = 1e-2;
  if (run_.generation() % kGenerationsPerLook != kGenerationsPerLook - 1 || best_.fitness.violation > 0) return false;
  const std::vector<double> costs = run_.costs(0);
  const auto [least, most] = std::minmax_element(costs.begin(), costs.end());
  return *most - *least < kLeastSpread * (best_.fitness.cost - state_.best().fitness.cost);
}

bool Evolution::has_settled() const {
  return run_.generation() - last_gain_ >= default_patience(program_.encoding.dimension()) ||
         static_cast<double>(state_.evaluations()) >= program_.plan.schedule.paced_evaluations();
}

void Evolution::serialize(const Serializer& serializer) {
  run_.serialize(serializer);
  best_.serialize(serializer.part("best"));
  serializer.serialize("last_gain", last_gain_);
}

}  // namespace cardumen::solver
