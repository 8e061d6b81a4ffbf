#include "solve/assessment.hpp"

#include "pareto/ranks.hpp"

namespace cardumen::solve {
namespace {

run::Front joined(const problem::Problem& problem, const std::vector<run::RunResult>& runs) {
  pareto::Points costs{problem.objectives()};
  std::vector<const problem::Point*> points;
  for (const run::RunResult& run : runs) {
    costs.add(run.front->costs.costs);
    for (const problem::Point& point : run.front->points) points.push_back(&point);
  }
  const pareto::Indices best = pareto::Ranks(costs).front();
  run::Front front{costs.subset(best), {}};
  for (const int index : best) front.points.push_back(*points[static_cast<std::size_t>(index)]);
  return front;
}

}  // namespace

Assessment::Assessment(const problem::Problem& problem, const run::Options& options,
                       const std::vector<run::RunResult>& runs)
    : front(joined(problem, runs)) {
  pareto::Reals costs = problem.reference_costs(options.reference);
  if (costs.empty()) costs = pareto::reference_beyond(front.costs);
  reference = problem.values_of(costs);
  hypervolume = pareto::hypervolume(front.costs, costs);
  for (const run::RunResult& run : runs) {
    run_hypervolumes.push_back(runs.size() == 1 ? hypervolume.value
                                                : pareto::hypervolume(run.front->costs, costs).value);
  }
  if (problem.true_front && front.costs.size() > 0) igd = pareto::igd(front.costs, problem.true_front());
}

}  // namespace cardumen::solve
