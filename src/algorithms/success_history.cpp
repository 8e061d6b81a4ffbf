#include "algorithms/success_history.hpp"

#include <numbers>

#include "compiler/trace/elementary/elementary.hpp"

namespace cardumen::algorithms {
namespace {

constexpr double kWeightSpread = 0.1;
constexpr double kBoldControl = 0.9;

/// A smaller share of the gains could make subnormal floats, which some OpenCL devices flush to zero.
constexpr double kLeastShare = 0x1p-50;

/// The part of a Cauchy distribution above 0, by its inverse: the same as redrawing, with no loop.
Value positive_cauchy(Value centre, Value uniform) {
  const Value reach = atan(centre / kWeightSpread) / (2 * std::numbers::pi) + 0.25;
  const Values direction = sin_and_cos_of_turns(uniform * reach);
  return fma(direction[1] / direction[0], kWeightSpread, centre);
}

}  // namespace

SuccessHistory::SuccessHistory(const Search& search, const Rules& rules)
    : search_(search),
      rules_(rules),
      weight_cells_(search.module, "weight_cells", Type::f32, rules.cells + 1),
      rate_cells_(search.module, "rate_cells", Type::f32, rules.cells + 1),
      next_cell_(search.module, "next_cell", Type::i32, 1),
      weights_(search.module, "weights", Type::f32, search.population.capacity()),
      rates_(search.module, "rates", Type::f32, search.population.capacity()),
      gains_(search.module, "gains", search.real, search.population.capacity()) {}

ControlParameters SuccessHistory::draw(Random& random) const {
  const Value cell = random.below(rules_.cells + (rules_.has_bold_cell ? 1 : 0));
  auto centre = [&](const Vector& cells, double first) {
    return rules_.has_bold_cell ? select(cell == rules_.cells, kBoldControl, cells[cell] + first) : cells[cell] + first;
  };
  const Value weight = positive_cauchy(centre(weight_cells_, rules_.first_weight), random.uniform(Type::f32));
  const Value rate =
      fma(random.normal(Type::f32), rules_.crossover_spread, centre(rate_cells_, rules_.first_crossover_rate));
  return {clamp(weight, 1e-6, 1).named("weight"), clamp(rate, 0, 1).named("crossover_rate")};
}

void SuccessHistory::note_controls(Value index, const ControlParameters& controls) const {
  weights_.put(index, controls.weight);
  rates_.put(index, controls.crossover_rate);
}

void SuccessHistory::note_outcome(const Candidate& self, const Candidate& trial) const {
  const population::Score& before = self.score;
  const population::Score& after = trial.score;
  const Value gain =
      select(before.violation == after.violation, before.cost - after.cost, before.violation - after.violation);
  gains_.put(self.index, select(is_better(after, before), lesser(gain, population::largest_finite(search_.real)), 0));
}

void SuccessHistory::update() const {
  const trace::Length members = search_.population.members();
  const Value greatest = trace::max_over(members, [&](Value j) { return gains_[j]; });
  trace::when(greatest > 0, [&] {
    const Values sums = trace::reduce(std::vector(4, ir::Op::add), members, [&](Value j) {
      const Value exact = (rules_.weighs_gains ? gains_[j] / greatest : succeeded(j)).to(Type::f32);
      const Value share = select(exact < kLeastShare, 0, exact);
      const Value weight = share * weights_[j];
      const Value rate = share * rates_[j];
      if (rules_.has_plain_mean_rate) return Values{weight * weights_[j], weight, rate, share};
      return Values{weight * weights_[j], weight, rate * rates_[j], rate};
    });
    const Value cell = next_cell_[0];
    auto write = [&](const Vector& cells, double first, Value squares, Value plain) {
      const Value lehmer_mean = select(plain > 0, squares / plain, 0);
      cells.put(cell, fma(cells[cell], rules_.inertia, (lehmer_mean - first) * (1 - rules_.inertia)));
    };
    write(weight_cells_, rules_.first_weight, sums[0], sums[1]);
    write(rate_cells_, rules_.first_crossover_rate, sums[2], sums[3]);
    next_cell_.put(0, select(cell == rules_.cells - 1, 0, cell + 1));
  });
}

}  // namespace cardumen::algorithms
