#include "algorithms/operators.hpp"

namespace cardumen::algorithms {
namespace {

/// The paper's three trials of a member are three generations here: rand/1/bin, rand/2/bin and current-to-rand/1.
void define_code(Search& search, const Settings& /*settings*/) {
  search.step([&](const Candidate& self, Random& random) {
    const Value turn = trace::generation() - trace::generation() / 3 * 3;
    const Value pair = random.below(3);
    const Value one = trace::constant(search.real, 1);
    const Value weight = select(pair == 2, 0.8, one);
    const Value rate = select(pair == 0, 0.1, select(pair == 1, 0.9, one * 0.2));
    const Value any_weight = random.uniform(search.real);

    const auto [a, b, c, d, e] = others<5>(search.population, self, random);
    const Array base = select(turn == 2, fma(any_weight, a.x - self.x, self.x), a.x);
    const Array mutant = fma(select(turn == 1, any_weight, 0), d.x - e.x, fma(weight, b.x - c.x, base));
    return binomial_crossover(self.x, halfway_to_bounds(search.box, mutant, self.x), select(turn == 2, 1, rate),
                              random);
  });
}

}  // namespace

Algorithm composite_de() {
  return {
      .name = "code",
      .summary = "composite differential evolution: three strategies, and three pairs of controls",
      .paper = "Wang, Cai and Zhang (2011)",
      .default_population = [](int /*dimension*/) { return 32; },
      .least_population = 6,
      .define = define_code,
  };
}

}  // namespace cardumen::algorithms
