#include <algorithm>

#include "algorithms/swarms/swarm.hpp"

namespace cardumen::algorithms {
namespace {

/// Only the loser of a pair moves and is evaluated, so the swarm is twice the population. The second half starts at
/// random places, with the worst score.
void define_cso(Search& search, const Settings& settings) {
  const Population& population = search.population;
  const int particles = 2 * population.capacity();
  const population::Count count = [&] { return 2 * population.size(); };
  const Parameter phi = settings.in(search, "phi");
  const Swarm swarm(search, particles);
  const Centroid centroid(search);
  const population::Scores scores = search.scores("particle", particles);
  const Shuffle shuffle(search, particles);

  auto winner_and_loser = [&](Value pair) {
    const Value a = shuffle[2 * pair];
    const Value b = shuffle[2 * pair + 1];
    const Value a_wins = is_better(population.as_now(scores[a]), population.as_now(scores[b]));
    return std::pair{select(a_wins, a, b), select(a_wins, b, a)};
  };
  auto propose = [&](const Candidate& self, Random& random) {
    const auto [winner, loser] = winner_and_loser(self.index);
    const Array x = swarm.positions.row(loser);
    const Array kept = random.uniform(search.dimension) * swarm.velocities.row(loser);
    const Array learnt = random.uniform(search.dimension) * (swarm.positions.row(winner) - x);
    return x + kept + learnt + random.uniform(search.dimension) * *phi * (*centroid - x);
  };
  search.step(propose, [&](const Candidate& self, const Candidate& trial) {
    const Value loser = winner_and_loser(self.index).second;
    swarm.land(loser, trial.x);
    scores.put(loser, trial.exact());
  });
  swarm.place(search);
  search.stages.add("place_others", When::first, population.capacity(), [&](Value index) {
    Random random = search.random_for(index);
    swarm.positions.put_row(index + population.size(), search.box.draw(random));
    scores.put(index, population.survivor(index).exact());
    scores.put(index + population.size(), population::Score::worst(search.real));
  });
  centroid.add_stage(search, swarm, count);
  shuffle.add_stages(search, count);
}

}  // namespace

Algorithm competitive_swarm() {
  return {
      .name = "cso",
      .summary = "a swarm in which the loser of each random pair learns from the winner; for many variables",
      .paper = "Cheng and Jin (2015)",
      .options = {{"phi", "the pull of the swarm's mean position", 0.05, 0, 1}},
      .default_population = [](int dimension) { return 16 * std::clamp(dimension / 32, 4, 16); },
      .least_population = 2,
      .define = define_cso,
  };
}

}  // namespace cardumen::algorithms
