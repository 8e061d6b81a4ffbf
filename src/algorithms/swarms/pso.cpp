#include <algorithm>
#include <cmath>

#include "algorithms/swarms/swarm.hpp"

namespace cardumen::algorithms {
namespace {

/// The best of a member and its two neighbours on a ring.
Array best_nearby(const Population& population, const Candidate& self) {
  const Value last = population.size() - 1;
  const Candidate left = population.parent(select(self.index == 0, last, self.index - 1));
  const Candidate right = population.parent(select(self.index == last, 0, self.index + 1));
  const Value left_wins = is_better(left.score, right.score);
  const Value own_wins = is_better(self.score, select(left_wins, left.score, right.score));
  return population.genes.row(select(own_wins, self.row, select(left_wins, left.row, right.row)));
}

/// A member is its particle's best position so far.
void define_pso(Search& search, const Settings& settings) {
  const Parameter inertia = settings.in(search, "inertia");
  const Parameter cognitive = settings.in(search, "cognitive");
  const Parameter social = settings.in(search, "social");
  const Parameter speed_limit = settings.in(search, "speed_limit");
  const Population& population = search.population;
  const Parameter scouts(search.module, "scouts", Type::i32,
                         std::floor(settings.number("scouts") * population.capacity()));
  const trace::Numbers spacing(search.module, "grain", search.real, search.encoding.spacing());
  const Swarm swarm(search, population.capacity());

  auto propose = [&](const Candidate& self, Random& random) {
    const Array position = swarm.positions.row(self.index);
    const Array guide = settings.word("topology") == "global" ? search.best() : best_nearby(population, self);
    const auto [own_share, social_share] = random.two_coarse_uniforms(search.dimension);
    const Array own_pull = own_share * *cognitive * (self.x - position);
    const Array social_pull = social_share * *social * (guide - position);
    const Array fastest = search.box.half_width() * *speed_limit;
    const Array flown =
        position + clamp(*inertia * swarm.velocities.row(self.index) + own_pull + social_pull, -fastest, fastest);
    // In many dimensions a swarm stalls in some of them, and scouts free those (Zhan, Zhang, Li and Chung, 2009).
    return select(self.index < *scouts, nudged(search.box, guide, *spacing, random), flown);
  };
  search.step(propose, [&](const Candidate& self, const Candidate& trial) { swarm.land(self.index, trial.x); });
  swarm.place(search);
}

}  // namespace

Algorithm particle_swarm() {
  return {
      .name = "pso",
      .summary = "particle swarm, with constriction",
      .paper = "Clerc and Kennedy (2002)",
      .options =
          {{.name = "topology", .help = "whose best position a particle is drawn to", .words = {"global", "ring"}},
           {"inertia", "the share of its velocity that a particle keeps", 0.7298, 0, 1},
           {"cognitive", "the pull of a particle's own best position", 1.49618, 0, 4},
           {"social", "the pull of its neighbours' best position", 1.49618, 0, 4},
           {"speed_limit", "the longest move, as a share of half the box", 0.5, 0, 1},
           {"scouts", "the share of particles that probe around the best position instead of flying", 0.0625, 0, 1}},
      .default_population = [](int dimension) { return 16 * std::clamp(dimension / 2, 4, 16); },
      .least_population = 2,
      .define = define_pso,
  };
}

}  // namespace cardumen::algorithms
