#include <atomic>
#include <thread>

#include "bindings.hpp"
#include "problem/parts.hpp"
#include "problem/recorded.hpp"
#include "report/html/pages.hpp"
#include "report/json.hpp"
#include "report/output_file.hpp"
#include "report/text.hpp"
#include "solver/warnings.hpp"

namespace cardumen::python {
namespace {

using OutputCounts = std::array<int, 3>;

/// Python's side of a search. The first exception, or a callback that says so, ends the search with its best so far.
class Caller {
 public:
  /// May be called from any thread, with or without the GIL.
  bool wants_to_stop() {
    constexpr double kSecondsPerLook = 0.02;
    if (!is_stopping_ && std::this_thread::get_id() == thread_ && since_look_.seconds() > kSecondsPerLook) {
      attempt([] {
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
      });
      since_look_ = {};
    }
    return is_stopping_;
  }

  void stop() { is_stopping_ = true; }

  /// With the GIL.
  void attempt(const auto& call) {
    const nb::gil_scoped_acquire gil;
    try {
      call();
    } catch (const nb::python_error& error) {
      if (!is_stopping_) error_ = nb::borrow(error.value());
      stop();
    }
  }

  problem::Problem black_box_problem(const Task& task, const nb::callable& evaluate, OutputCounts gaps,
                                     bool is_batched) {
    problem::Problem problem = task.problem;
    problem.set_outputs({gaps[0], gaps[1], gaps[2]});
    auto call = [this, &evaluate, handle = nb::cast(Batch{})](const problem::EvaluationBatch& exchange) {
      auto& batch = nb::cast<Batch&>(handle);
      batch = {&exchange};
      attempt([&] { evaluate(handle); });
      if (batch.done == 0) exchange.write_outcomes({});
      batch.exchange = nullptr;
      return batch.done;
    };
    problem.black_box = {call, is_batched};
    return problem;
  }

  [[nodiscard]] const nb::object& error() const { return error_; }

 private:
  std::thread::id thread_ = std::this_thread::get_id();
  Stopwatch since_look_;
  std::atomic<bool> is_stopping_ = false;
  nb::object error_ = nb::none();
};

problem::Problem traced_problem(const Task& task, std::shared_ptr<const problem::Recorded> recorded,
                                double unseen_operations) {
  problem::Problem problem = problem_of(std::move(recorded), task.problem);
  problem.unseen_operations = unseen_operations;
  return problem;
}

/// Compiled code marks a point at which the function would raise with a cost of -inf. That ends the search, and
/// "before" is then the last best point that was sound.
nb::dict search(Caller& caller, const problem::Problem& problem, solver::Options options, const nb::object& callback,
                bool may_raise) {
  solver::History history;
  std::optional<std::vector<double>> before;
  std::vector<std::string> warnings;
  solver::Monitor monitor{.is_interrupted = [&] { return caller.wants_to_stop(); },
                          .sees_every_generation = !callback.is_none()};
  monitor.observe = [&](const solver::Observation& seen) {
    if (may_raise && seen.best.cost == -std::numeric_limits<double>::infinity()) return caller.stop();
    if (history.note(seen) && (may_raise || !callback.is_none())) before = problem::flattened(seen.point());
    if (callback.is_none() ||
        (seen.generations == 0 && (options.algorithm.value_or("auto") != "auto" || problem.has_several_objectives())) ||
        caller.wants_to_stop()) {
      return;
    }
    const solver::Fitness best = history.entries().back().best;
    caller.attempt([&] {
      const double value = solver::evaluation_of(problem, best, options.precision).value;
      if (nb::cast<bool>(callback(*before, value, best.violation, seen.generations, seen.evaluations))) caller.stop();
    });
  };
  report::ResultFiles files(problem, options, monitor);
  const solver::Result result = [&] {
    std::optional<nb::gil_scoped_release> released;
    if (!problem.black_box) released.emplace();
    return solver::solve(problem, options, monitor, [&](const std::string& text) { warnings.push_back(text); });
  }();
  for (const std::string& failure : files.write(result, history, "cardumen.minimize")) warnings.push_back(failure);
  nb::dict described = describe(problem, result, std::move(history));
  described["error"] = caller.error();
  described["before"] = before;
  described["device_warnings"] = warnings;
  return described;
}

compare::ComparisonMonitor monitor_for(Caller& caller, std::vector<std::string>& warnings) {
  return {.is_interrupted = [&] { return caller.wants_to_stop(); },
          .warn = [&](const std::string& text) { warnings.push_back(text); }};
}

nb::tuple compare(const Task& task, const std::shared_ptr<const problem::Recorded>& recorded,
                  const nb::callable& evaluate, OutputCounts gaps, bool sweep,
                  const std::map<std::string, std::string>& asked) {
  compare::StudyOptions study_options{.sweep = sweep};
  for (const auto& pair : asked) with_context(pair.first, [&] { study_options.read(pair.first, pair.second); });
  const report::OutputFile page(task.options.report);
  Caller caller;
  const problem::Problem called = caller.black_box_problem(task, evaluate, gaps, false);
  const problem::Problem traced = recorded ? traced_problem(task, recorded, 0) : problem::Problem{};
  const problem::Problem& problem = recorded ? traced : called;
  std::vector<std::string> warnings;
  const compare::Study study = [&] {
    const nb::gil_scoped_release released;
    return compare::study(problem, task.options, study_options, monitor_for(caller, warnings), &called);
  }();
  const report::Origin origin{{}, "cardumen.compare"};
  for (const std::string& failure : page.write([&] { return report::comparison_page(problem, study, origin); })) {
    warnings.push_back(failure);
  }
  return nb::make_tuple(report::comparison_json(problem, study, origin),
                        report::comparison_text(problem, study, origin), warnings, caller.error());
}

nb::tuple probe(const std::map<std::string, std::string>& given, const std::string& numbers) {
  solver::Options options;
  for (const auto& [name, text] : given) solver::read_option(options, name, text);
  const int count = compare::read_numbers_to_probe(numbers);
  const report::OutputFile page(options.report);
  Caller caller;
  std::vector<std::string> warnings;
  const compare::Probe found = [&] {
    const nb::gil_scoped_release released;
    return compare::probe(options.device, options.threads, count, monitor_for(caller, warnings));
  }();
  for (const std::string& failure : page.write([&] { return report::probe_page(found, "cardumen.probe"); })) {
    warnings.push_back(failure);
  }
  return nb::make_tuple(report::probe_json(found), report::probe_text(found), warnings, caller.error());
}

}  // namespace

nb::dict describe(const problem::Problem& problem, const solver::Result& result, solver::History history) {
  const solver::Options& options = result.options;
  const solver::RunResult& best = result.best_run();
  if (!result.front_summary)
    history.close({result.generations(), result.evaluations(), result.seconds, best.best.fitness});
  std::vector<double> rows;
  for (const auto& [generations, evaluations, seconds, fitness] : history.entries()) {
    rows.insert(rows.end(), {static_cast<double>(generations), static_cast<double>(evaluations), seconds,
                             solver::evaluation_of(problem, fitness, options.precision).value, fitness.violation});
  }
  nb::list runs;
  for (const solver::RunResult& run : result.runs) {
    runs.append(nb::make_tuple(run.seed, problem::flattened(run.best.point), run.best.evaluation.value,
                               run.best.fitness.violation, run.generations, run.evaluations, name_of(run.stop)));
  }
  nb::dict described;
  described["runs"] = runs;
  described["best"] = &best - result.runs.data();
  described["history"] = rows;
  described["nfev"] = result.evaluations();
  described["nit"] = result.generations();
  described["nan_evaluations"] = result.undefined();
  described["stop"] = name_of(result.stop());
  described["message"] = report::stop_text(result);
  described["warnings"] = solver::warnings_about(problem, result);
  described["algorithm"] = options.algorithm;
  described["device"] = options.device;
  described["precision"] = solver::precision_name(options.precision);
  described["seed"] = options.seed;
  described["fingerprint"] = result.fingerprint();
  described["resumed"] = result.was_resumed;
  described["profile"] = result.profile ? report::profile_json(*result.profile) : "null";
  described["starts"] =
      best.agreement ? std::optional(std::pair{best.agreement->agreed, best.agreement->starts}) : std::nullopt;
  if (const auto& found = result.front_summary) {
    nb::list front;
    for (int k = 0; const problem::Point& point : found->front.points) {
      front.append(nb::make_tuple(problem::flattened(point), problem.values_of(found->front.costs[k++])));
    }
    described["front"] = front;
    described["hypervolume"] = found->hypervolume.value;
    described["reference"] = found->reference;
  }
  return described;
}

void bind_searches(nb::module_& module) {
  module.def(
      "search_compiled",
      [](const Task& task, std::shared_ptr<const problem::Recorded> recorded, double unseen_operations, bool may_raise,
         const nb::object& callback) {
        Caller caller;
        return search(caller, traced_problem(task, std::move(recorded), unseen_operations), task.options, callback,
                      may_raise);
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def(
      "search_called",
      [](const Task& task, const nb::callable& evaluate, OutputCounts gaps, bool is_batched,
         const nb::object& callback) {
        Caller caller;
        return search(caller, caller.black_box_problem(task, evaluate, gaps, is_batched), task.options, callback,
                      false);
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("compare", compare, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg());
  module.def("probe", probe);
}

}  // namespace cardumen::python
