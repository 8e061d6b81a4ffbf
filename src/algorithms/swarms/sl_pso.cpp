#include <algorithm>

#include "algorithms/swarms/swarm.hpp"

namespace cardumen::algorithms {
namespace {

/// Each gene of a particle imitates that of a random better one. The best has nobody to imitate, and stays.
void define_sl_pso(Search& search, const Settings& settings) {
  const Population& population = search.population;
  const Parameter influence =
      search.parameter("influence", settings.find("influence").value_or(std::min(1e-4 * search.dimension, 0.2)));
  const Swarm swarm(search, population.capacity());
  const Centroid centroid(search);
  const population::Scores scores = search.scores("particle", population.capacity());
  const population::Ranking ranking(search.module, population.capacity());

  auto propose = [&](const Candidate& self, Random& random) {
    const Value rank = self.index;
    const Array x = swarm.positions.row(ranking[rank]);
    const Array teachers = below(rank, random.uniform(search.dimension));
    const Array shown(search.dimension, [&, teachers](Value j) { return swarm.positions.at(ranking[teachers[j]], j); });
    const Array kept = random.uniform(search.dimension) * swarm.velocities.row(ranking[rank]);
    const Array imitated = random.uniform(search.dimension) * (shown - x);
    return select(rank == 0, x, x + kept + imitated + random.uniform(search.dimension) * *influence * (*centroid - x));
  };
  search.keep_losing_trials();
  search.step(propose,
              [&](const Candidate& self, const Candidate& trial) { scores.put(ranking[self.index], trial.exact()); });
  swarm.place(search);
  search.stages.add("score_particles", When::first, population.capacity(),
                    [&](Value index) { scores.put(index, population.survivor(index).exact()); });
  search.stages.add("land", When::later, population.capacity(),
                    [&](Value rank) { swarm.land(ranking[rank], population.last_trial(rank)); });
  centroid.add_stage(search, swarm, search.size());
  ranking.add_stages(search.stages, When::always, search.size(),
                     [&](Value index) { return population.as_now(scores[index]); });
}

}  // namespace

Algorithm social_learning_swarm() {
  return {
      .name = "sl-pso",
      .summary = "a swarm in which each particle imitates better ones; for many variables",
      .paper = "Cheng and Jin (2015)",
      .options = {{"influence", "the pull of the swarm's mean position; a ten-thousandth for each variable unless set",
                   std::nullopt, 0, 1}},
      .default_population = [](int dimension) { return 100 + std::min(dimension / 10, 400); },
      .least_population = 3,
      .repairs_inequalities = true,
      .define = define_sl_pso,
  };
}

}  // namespace cardumen::algorithms
