#include "api/cpp/translation.hpp"

#include "problem/parts.hpp"
#include "report/text.hpp"
#include "solver/warnings.hpp"
#include "support/error.hpp"

namespace cardumen::api {

std::vector<problem::Variable> variables_in(const Bounds& bounds) {
  std::vector<problem::Part> parts;
  for (const Range& range : bounds) {
    parts.push_back(
        {{range.lower}, {range.upper}, range.logarithmic, range.integer, range.step, range.choices, range.permutation});
  }
  return problem::variables_of(parts);
}

solver::Options engine_options(const Options& options) {
  solver::Options own;
  auto read = [&](const char* name, const auto& value) { solver::read_option(own, name, fmt::to_string(value)); };
  auto read_if_given = [&](const char* name, const auto& value) {
    if (value) read(name, *value);
  };
  read("algorithm", options.algorithm);
  for (const auto& [name, value] : options.set) {
    own.set[name] = std::visit([](const auto& given) { return fmt::to_string(given); }, value);
  }
  read_if_given("population", options.population);
  read_if_given("generations", options.generations);
  read_if_given("evaluations", options.evaluations);
  read_if_given("seconds", options.seconds);
  read_if_given("target", options.target);
  read_if_given("seed", options.seed);
  read_if_given("runs", options.runs);
  read("precision", options.precision);
  read_if_given("threads", options.threads);
  read("device", options.device);
  read("schedule", options.schedule);
  read("profile", options.profile);
  if (!options.x0.empty()) read("x0", fmt::format("{}", fmt::join(options.x0, ",")));
  if (!options.reference.empty()) read("reference", fmt::format("{}", fmt::join(options.reference, ",")));
  for (const auto& [name, path] : {std::pair{"report", options.report},
                                   {"front", options.front},
                                   {"checkpoint", options.checkpoint},
                                   {"log", options.log},
                                   {"log_evaluations", options.log_evaluations}}) {
    if (!path.empty()) read(name, path);
  }
  read_if_given("checkpoint_every", options.checkpoint_every);
  read_if_given("memory_limit", options.memory_limit);
  return own;
}

problem::OutputLayout output_layout_of(int values, int equalities, std::int64_t objectives) {
  if (equalities < 0 || equalities > values) {
    throw InputError("equalities is {}, and the constraints give {} values", equalities, values);
  }
  problem::check_objective_count(objectives);
  return {values - equalities, equalities, static_cast<int>(objectives) - 1};
}

Result public_result(const problem::Problem& problem, const solver::Result& result, solver::History history) {
  const solver::Solution& best = result.best_run().best;
  const solver::Options& options = result.options;
  Result shown{{problem::flattened(best.point), best.evaluation.value, best.fitness.violation, result.generations(),
                result.evaluations()},
               best.is_success(),
               !problem.black_box,
               std::string(name_of(result.stop())),
               solver::failure_of(result).value_or(report::stop_text(result)),
               solver::warnings_about(problem, result),
               *options.algorithm,
               options.device,
               *options.seed,
               result.seconds,
               result.fingerprint(),
               {},
               {}};
  if (!result.front_summary) history.close({shown.nit, shown.nfev, result.seconds, best.fitness});
  for (const solver::History::Entry& entry : history.entries()) {
    shown.history.push_back({{},
                             solver::evaluation_of(problem, entry.best, options.precision).value,
                             entry.best.violation,
                             entry.generations,
                             entry.evaluations});
  }
  for (const solver::RunResult& run : result.runs) {
    shown.runs.push_back({problem::flattened(run.best.point), run.best.evaluation.value, run.best.fitness.violation,
                          run.generations, run.evaluations});
  }
  if (const auto& found = result.front_summary) {
    for (int k = 0; const problem::Point& point : found->front.points) {
      shown.front.push_back({problem::flattened(point), problem.values_of(found->front.costs[k++])});
    }
    shown.fun = found->hypervolume.value;
    shown.reference = found->reference;
  }
  shown.resumed = result.was_resumed;
  if (const auto& profile = result.profile) {
    shown.profile = {{}, profile->blocking_copies, profile->builds, profile->contexts};
    for (const auto& [name, device, launches, threads, seconds] : profile->kernels()) {
      shown.profile->kernels.push_back({name, device, launches, threads, seconds});
    }
  }
  return shown;
}

}  // namespace cardumen::api
