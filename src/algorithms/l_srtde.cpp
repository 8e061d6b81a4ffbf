#include <algorithm>

#include "algorithms/hall_of_fame.hpp"
#include "algorithms/operators.hpp"
#include "algorithms/success_history.hpp"
#include "compiler/trace/elementary/elementary.hpp"

namespace cardumen::algorithms {
namespace {

constexpr double kFirstSuccessRate = 0.5;

/// An index below `count`, with odds that fall as exp(-3 index / count).
Value by_rank(Value count, Random& random) {
  constexpr double kMass = 0.950212931632136;  // 1 - exp(-3)
  const Value share = log(1 - random.uniform(Type::f32) * kMass) / -3;
  return lesser((share * count.to(Type::f32)).to(Type::i32), count - 1);
}

/// The members are the paper's newest population and the hall is its top one. Two things differ, so that a generation
/// is one batch and an optimum on a bound is reached: a success replaces its own parent and not the oldest member, and
/// a gene that leaves the box goes halfway to the bound and is not drawn again.
void define_l_srtde(Search& search, const Settings& /*settings*/) {
  const Population& population = search.population;
  const SuccessHistory history(
      search, {.cells = 5, .first_weight = 0, .first_crossover_rate = 1, .inertia = 0.5, .crossover_spread = 0.05});
  const HallOfFame top(search);
  const Vector mean_weight(search.module, "mean_weight", Type::f32, 1);
  const Vector elite(search.module, "elite", Type::f32, 1);

  auto propose = [&](const Candidate& self, Random& random) {
    const Value size = population.size();
    const Value weight = fma(random.normal(Type::f32), 0.02, mean_weight[0]);
    const Array leader = top.genes(random.below(greater((size.to(Type::f32) * elite[0]).to(Type::i32), 2)));
    const Array a = population.parent(by_rank(size, random)).x;
    const Array b = top.genes(random.below(size));
    const Array mutant = fma(weight.to(search.real), (leader - self.x) + (a - b), self.x);
    const Array crossed = random.coins_with_a_head(search.dimension, history.draw(random).crossover_rate);
    history.note_controls(self.index, {weight, sum(crossed.to(Type::i32)).to(Type::f32) / search.dimension});
    return select(crossed, halfway_to_bounds(search.box, mutant, self.x), self.x);
  };
  search.step(propose, [&](const Candidate& self, const Candidate& trial) { history.note_outcome(self, trial); });
  top.add_stages(search, [&](Value index) { return history.succeeded(index); });
  search.stages.add("adapt", When::always, [&] {
    history.update();
    const Value successes =
        trace::sum_over(population.members(), [&](Value index) { return history.succeeded(index).to(Type::i32); });
    const Value rate =
        select(trace::generation() == 0, kFirstSuccessRate, successes.to(Type::f32) / population.size().to(Type::f32));
    mean_weight.put(0, 0.4 + 0.25 * tanh(5 * rate));
    elite.put(0, 0.7 * exp(-7 * rate));
  });
}

}  // namespace

Algorithm l_srtde() {
  return {
      .name = "l-srtde",
      .summary = "differential evolution steered by its success rate, in a shrinking population",
      .paper = "Stanovov and Semenkin (2024)",
      .options = {},
      .default_population = [](int dimension) { return std::clamp(20 * dimension, 64, 2000); },
      .least_population = 4,
      .shrinks = true,
      .spare_rows = HallOfFame::rows,
      .define = define_l_srtde,
  };
}

}  // namespace cardumen::algorithms
