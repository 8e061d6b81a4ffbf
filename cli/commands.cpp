#include "commands.hpp"

#include "codegen/generate.hpp"
#include "device/cpu/cpu_device.hpp"
#include "ir/passes.hpp"
#include "problem/assignments.hpp"
#include "report/json.hpp"
#include "report/text.hpp"
#include "solve/warnings.hpp"
#include "support/error.hpp"
#include "support/words.hpp"
#include "terminal.hpp"

namespace cardumen::cli {
namespace {

std::string kernels_of(const Task& task, const std::string& language) {
  const std::map<std::string, codegen::Target> targets{{"cuda", codegen::cuda_target()},
                                                       {"opencl", codegen::opencl_target()},
                                                       {"cpu", device::cpu_target({})},
                                                       {"sequential", codegen::scalar_target()}};
  if (language != "ir" && !targets.contains(language)) {
    throw InputError("--emit: {}", unknown_word("language", language, {"cuda", "opencl", "cpu", "sequential", "ir"}));
  }
  run::Options options = task.options;
  if (options.algorithm.value_or("auto") == "auto") options.algorithm = "de";
  options.seed = 0;
  const run::Blueprint blueprint(task.problem, options);
  return language == "ir" ? ir::print(*blueprint.module)
                          : codegen::generate(*blueprint.module, targets.at(language)).text;
}

/// A point that the search could not take is still evaluated, with a warning.
problem::Evaluation evaluate_at(const Task& task, const std::string& text) {
  const problem::Point point = blaming("--at", [&] { return problem::parse_point(task.problem.variables, text); });
  for (std::size_t k = 0; k < point.size(); ++k) {
    try {
      task.problem.variables[k].check_values(point[k]);
    } catch (const InputError& error) {
      StatusLine().warn(error.what());
    }
  }
  return problem::evaluate(task.problem, point, task.options.precision);
}

}  // namespace

ExitStatus check(const Request& request) {
  const Task task = prepare(request);
  if (request.emit) {
    print(kernels_of(task, *request.emit));
    return kDone;
  }
  run::check_options(task.problem, task.options);
  std::optional<problem::Evaluation> evaluation;
  if (request.at) evaluation = evaluate_at(task, *request.at);
  print(request.json ? report::check_json(task.problem, evaluation) : report::check_text(task.problem, evaluation));
  return kDone;
}

ExitStatus run_search(const Request& request) {
  const Task task = prepare(request);
  catch_interrupts();
  StatusLine status;
  const run::Watch watch{.is_interrupted = is_interrupted, .show_progress = [&](const run::Progress& progress) {
                           status.show(report::progress_text(task.problem, progress));
                         }};
  const solve::Result result =
      solve::solve(task.problem, task.options, watch, [&](const std::string& text) { status.warn(text); });
  status.clear();
  print(request.json ? report::result_json(task.problem, result) : report::result_text(task.problem, result));
  for (const std::string& warning : solve::warnings_about(task.problem, result)) status.warn(warning);
  if (result.stop() == run::Stop::interrupted) return kInterrupted;
  if (const auto failure = solve::failure_of(result)) throw std::runtime_error(*failure);
  return kDone;
}

ExitStatus compare(const Request& request) {
  Task task = prepare(request);
  // A file's choice of solver is meant for `run`.
  if (task.options.algorithm == "auto" && !request.options.contains("algorithm")) task.options.algorithm.reset();
  catch_interrupts();
  StatusLine status;
  const measure::ComparisonWatch watch{.is_interrupted = is_interrupted,
                                       .announce = [&](const std::string& mode) { status.show("timing " + mode); },
                                       .warn = [&](const std::string& text) { status.warn(text); }};
  const measure::Comparison comparison = measure::compare(task.problem, task.options, watch);
  status.clear();
  print(request.json ? report::comparison_json(task.problem, comparison)
                     : report::batching_text() + report::comparison_text(task.problem, comparison));
  if (!comparison.has_one_fingerprint()) {
    status.warn("the rows ended with different fingerprints, so they did not all do the same search");
  }
  return comparison.verdict ? kDone : kInterrupted;
}

ExitStatus devices(const Request& request) {
  const std::vector<device::Availability> all = device::list_devices();
  print(request.json ? report::devices_json(all) : report::devices_text(all));
  return kDone;
}

ExitStatus list(const Request& request) {
  print(request.json ? report::catalogue_json() : report::catalogue_text());
  return kDone;
}

}  // namespace cardumen::cli
