#include "solver/front_summary.hpp"

#include "problem/pareto/nondominated_sort.hpp"

namespace cardumen::solver {
namespace {

Front joined(const problem::Problem& problem, const std::vector<RunResult>& runs) {
  pareto::Points costs{problem.objectives()};
  std::vector<const problem::Point*> points;
  for (const RunResult& run : runs) {
    costs.add(run.front->costs.costs);
    for (const problem::Point& point : run.front->points) points.push_back(&point);
  }
  const pareto::Indices best = pareto::NonDominatedSort(costs).front();
  Front front{costs.subset(best), {}};
  for (const int index : best) front.points.push_back(*points[static_cast<std::size_t>(index)]);
  return front;
}

}  // namespace

FrontSummary::FrontSummary(const problem::Problem& problem, const Options& options, const std::vector<RunResult>& runs)
    : front(joined(problem, runs)) {
  pareto::Reals costs = problem.reference_costs(options.reference);
  if (costs.empty()) costs = pareto::reference_beyond(front.costs);
  reference = problem.values_of(costs);
  hypervolume = pareto::hypervolume(front.costs, costs);
  for (const RunResult& run : runs) {
    run_hypervolumes.push_back(runs.size() == 1 ? hypervolume.value
                                                : pareto::hypervolume(run.front->costs, costs).value);
  }
  if (problem.true_front && front.costs.size() > 0) igd = pareto::igd(front.costs, problem.true_front());
}

}  // namespace cardumen::solver
