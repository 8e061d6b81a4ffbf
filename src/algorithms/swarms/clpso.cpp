#include <cmath>

#include "algorithms/swarms/swarm.hpp"
#include "compiler/trace/elementary/elementary.hpp"

namespace cardumen::algorithms {
namespace {

constexpr double kFirstInertia = 0.9;
constexpr double kLastInertia = 0.4;

/// For each gene, the member whose best position a particle follows: its own, or the better of two others.
Array exemplars_for(const Search& search, const Candidate& self, Random& random) {
  const Population& population = search.population;
  const Value place = self.index.to(Type::f32) / (population.size() - 1).to(Type::f32);
  const Value learning_rate = 0.05 + 0.45 * expm1(10 * place) / expm1(place.like(10));
  auto draw_others = [&] {
    const Array drawn = below(population.size() - 1, random.uniform(search.dimension));
    return select(drawn >= self.index, drawn + 1, drawn);
  };
  const Array better = trace::elementwise({draw_others(), draw_others()}, [&](const Values& two) {
    return select(is_better(population.parent(two[0]).score, population.parent(two[1]).score), two[0], two[1]);
  });
  return select(random.coins_with_a_head(search.dimension, learning_rate), better, self.index);
}

void define_clpso(Search& search, const Settings& settings) {
  const Population& population = search.population;
  const Parameter pull = settings.in(search, "pull");
  const Parameter speed_limit = settings.in(search, "speed_limit");
  const Parameter gap(search.module, "refreshing_gap", Type::i32, std::floor(settings.number("refreshing_gap")));
  const Swarm swarm(search, population.capacity());
  const Matrix exemplars(search.module, "exemplars", Type::i32, population.capacity(), search.dimension);
  const Vector stalls(search.module, "stalls", Type::i32, population.capacity());

  auto propose = [&](const Candidate& self, Random& random) {
    trace::when((trace::generation() == 1) | (stalls[self.index] >= *gap), [&] {
      exemplars.put_row(self.index, exemplars_for(search, self, random));
      stalls.put(self.index, Index(0));
    });
    const Array guide(search.dimension,
                      [&, own = self.index](Value j) { return population.parent(exemplars.at(own, j)).x[j]; });
    const Array x = swarm.positions.row(self.index);
    const Value inertia = kFirstInertia + (kLastInertia - kFirstInertia) * search.progress();
    const Array fastest = search.box.half_width() * *speed_limit;
    return x +
           clamp(inertia * swarm.velocities.row(self.index) + random.uniform(search.dimension) * *pull * (guide - x),
                 -fastest, fastest);
  };
  search.step(propose, [&](const Candidate& self, const Candidate& trial) {
    swarm.land(self.index, trial.x);
    stalls.put(self.index, select(is_better(trial.score, self.score), 0, stalls[self.index] + 1));
  });
  swarm.place(search);
}

}  // namespace

Algorithm comprehensive_learning_swarm() {
  return {
      .name = "clpso",
      .summary = "a swarm in which each gene follows another particle's best; for many separate optima",
      .paper = "Liang, Qin, Suganthan and Baskar (2006)",
      .options = {{"pull", "c, the pull of the exemplar", 1.49445, 0, 4},
                  {"speed_limit", "the longest move, as a share of half the box", 0.4, 0, 1},
                  {"refreshing_gap", "m, the generations with no gain before a particle gets new exemplars", 7, 1,
                   1e6}},
      .default_population = [](int /*dimension*/) { return 32; },
      .least_population = 3,
      .repairs_inequalities = true,
      .define = define_clpso,
  };
}

}  // namespace cardumen::algorithms
