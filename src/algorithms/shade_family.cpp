#include "algorithms/shade_family.hpp"

#include "algorithms/operators.hpp"

namespace cardumen::algorithms {

void define_shade(Search& search, const Settings& settings, const SuccessHistory::Rules& rules,
                  const std::function<GreedyParameters(const ControlParameters&, Random&)>& adjust) {
  const Population& population = search.population;
  const SuccessHistory history(search, rules);
  Archive archive(search, settings);

  auto propose = [&](const Candidate& self, Random& random) {
    const auto [controls, greed, elite] = adjust(history.draw(random), random);
    history.note_controls(self.index, controls);
    const Candidate leader = one_of_the_best(population, elite, random);
    DistinctDraws draws(self.index, random);
    const Candidate a = population.parent(draws.below(population.size()));
    const Array b = archive.donor(draws.below(archive.donors()));
    const Array pulled = fma(greed.to(search.real), leader.x - self.x, self.x);
    const Array mutant = fma(controls.weight.to(search.real), a.x - b, pulled);
    return binomial_crossover(self.x, halfway_to_bounds(search.box, mutant, self.x), controls.crossover_rate, random);
  };
  search.step(propose, [&](const Candidate& self, const Candidate& trial) { history.note_outcome(self, trial); });
  archive.add_stages(search, [&](Value index) { return history.succeeded(index); });
  search.stages.add("adapt", When::later, [&] {
    history.update();
    archive.advance();
  });
}

}  // namespace cardumen::algorithms
