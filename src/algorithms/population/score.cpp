#include "algorithms/population/score.hpp"

#include <limits>

#include "problem/evaluation.hpp"

namespace cardumen::population {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

}  // namespace

double largest_finite(Type real) {
  return real == Type::f32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
}

Score Score::of(const problem::Problem& problem, const problem::Outcome& outcome) {
  const double largest = largest_finite(outcome.objective.type());
  const Value cost = problem.maximize ? -outcome.objective : outcome.objective;
  Value violation = cost.like(0);
  for (std::size_t k = 0; k < outcome.constraints.size(); ++k) {
    const problem::Sides& sides = outcome.constraints[k];
    const Array broken = problem::excess(problem.constraints[k], sides);
    violation = violation + sum(sides.weight ? broken * *sides.weight : broken);
  }
  Value is_undefined = is_nan(cost) | is_nan(violation);
  for (const Value other : outcome.other_objectives) is_undefined = is_undefined | is_nan(other);
  if (!problem.constraints.empty()) {
    violation = select(is_undefined, kInfinity, lesser(violation, largest)).named("violation");
  }
  return {select(is_undefined, kInfinity, lesser(cost, largest)).named("cost"), violation};
}

Score Score::worst(Type real) { return {trace::constant(real, kInfinity), trace::constant(real, kInfinity)}; }

Value Score::is_undefined() const { return cost == kInfinity; }

Score Score::relaxed(Value epsilon) const { return {cost, select(violation <= epsilon, 0, violation)}; }

Value is_better(const Score& a, const Score& b) {
  return (a.violation < b.violation) | ((a.violation == b.violation) & (a.cost < b.cost));
}

Score select(Value test, const Score& a, const Score& b) {
  return {select(test, a.cost, b.cost), select(test, a.violation, b.violation)};
}

Value best_among(Index count, const ScoreAt& score_at) {
  const Value any_violation = score_at(Index(0)).violation;
  const Value violation =
      any_violation.known() ? any_violation : trace::min_over(count, [&](Value j) { return score_at(j).violation; });
  const Value cost = trace::min_over(count, [&](Value j) {
    const Score score = score_at(j);
    return select(score.violation == violation, score.cost, kInfinity);
  });
  return trace::min_over(count, [&](Value j) {
    const Score score = score_at(j);
    return select((score.violation == violation) & (score.cost == cost), j, count);
  });
}

Scores::Scores(ir::Module& module, const std::string& name, Type real, std::int64_t size, bool constrained)
    : costs_(module, name + "_costs", real, size) {
  if (constrained) violations_.emplace(module, name + "_violations", real, size);
}

Score Scores::operator[](Index position) const {
  const Value cost = costs_[position];
  return {cost, violations_ ? (*violations_)[position] : cost.like(0)};
}

void Scores::put(Index position, const Score& score) const {
  costs_.put(position, score.cost);
  if (violations_) violations_->put(position, score.violation);
}

}  // namespace cardumen::population
