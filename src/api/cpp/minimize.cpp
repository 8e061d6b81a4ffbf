#include "cardumen/minimize.hpp"

#include <atomic>
#include <utility>

#include "api/cpp/tracing.hpp"
#include "api/cpp/translation.hpp"
#include "problem/parts.hpp"
#include "problem/recorded.hpp"
#include "report/output_file.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "support/error.hpp"

namespace cardumen {
namespace {

/// One call of `minimize`. The first exception, or a callback that says so, ends the search with its best so far.
class Call {
 public:
  explicit Call(const Options& options) : options_(options), own_(api::engine_options(options)) {}

  [[nodiscard]] const solver::Options& engine_options() const { return own_; }

  /// From any thread. Returns whether the user's code ran to its end.
  bool attempt(const auto& user_code) {
    if (is_stopping_) return false;
    try {
      user_code();
      return true;
    } catch (...) {
      if (!is_stopping_.exchange(true)) exception_ = std::current_exception();
      return false;
    }
  }

  Result search(const problem::Problem& problem) {
    solver::History history;
    std::vector<double> best;
    std::vector<std::string> warnings;
    solver::Monitor monitor{.is_interrupted = [&] { return is_stopping_.load(); },
                            .sees_every_generation = bool{options_.callback != nullptr}};
    monitor.observe = [&](const solver::Observation& seen) {
      if (history.note(seen) && options_.callback) best = problem::flattened(seen.point());
      if (!options_.callback || (seen.generations == 0 && own_.algorithm != "auto")) return;
      const solver::Fitness fitness = history.entries().back().best;
      const double value = solver::evaluation_of(problem, fitness, own_.precision).value;
      attempt([&] {
        if (options_.callback({best, value, fitness.violation, seen.generations, seen.evaluations}))
          is_stopping_ = true;
      });
    };
    report::ResultFiles files(problem, own_, monitor);
    const solver::Result found =
        solver::solve(problem, own_, monitor, [&](const std::string& text) { warnings.push_back(text); });
    for (const std::string& failure : files.write(found, history, "cardumen::minimize")) warnings.push_back(failure);
    Result result = api::public_result(problem, found, std::move(history));
    result.warnings.insert(result.warnings.end(), warnings.begin(), warnings.end());
    if (exception_) {
      if (options_.on_exception) options_.on_exception(result);
      std::rethrow_exception(exception_);
    }
    if (found.stop() == solver::Stop::interrupted) {
      result.stop = "callback";
      if (result.success) result.message = "the callback said stop";
    }
    return result;
  }

 private:
  const Options& options_;
  solver::Options own_;
  std::atomic<bool> is_stopping_ = false;
  std::exception_ptr exception_;
};

std::shared_ptr<const problem::Recorded> record(const detail::TracedFunction& objective,
                                                const detail::TracedFunction& constraints, int dimension, ir::Type real,
                                                int equalities) {
  problem::Recorder recorder(real, dimension);
  const api::Trace trace(real);
  const Array x = api::wrapped(recorder.point().all());
  const trace::Array value = api::unwrapped(objective(x));
  const trace::Array gaps = api::unwrapped(constraints ? constraints(x) : Array(std::vector<double>{}));
  const problem::OutputLayout counts = api::output_layout_of(gaps.size(), equalities, value.size());
  const trace::Vector results = recorder.make_results(counts.size());
  trace::for_each(gaps.size(), [&](trace::Value j) { results.put(j, gaps[j]); });
  for (int k = 1; k < value.size(); ++k) results.put(gaps.size() + k - 1, value[k]);
  return recorder.finish(value[0], counts);
}

std::vector<double> centre_of(const Bounds& bounds) {
  const std::vector<problem::Variable> variables = api::variables_in(bounds);
  const problem::Encoding encoding(variables, ir::Type::f64);
  std::vector<double> centre = encoding.lower();
  for (std::size_t k = 0; k < centre.size(); ++k) centre[k] += encoding.half_width(k);
  return problem::flattened(encoding.decode(centre));
}

/// `objective` returns the first value, and writes any others.
Result search_by_calls(const std::function<double(std::span<const double> x, std::span<double> others)>& objective,
                       std::int64_t objectives, const detail::PlainConstraints& constraints, const Bounds& bounds,
                       const Options& options) {
  Call call(options);
  problem::Problem problem{"the objective", api::variables_in(bounds), options.maximize};
  const std::size_t gaps = constraints ? constraints(centre_of(bounds)).size() : 0;
  problem.set_outputs(api::output_layout_of(static_cast<int>(gaps), options.equalities, objectives));
  const auto dimension = static_cast<std::size_t>(problem.dimension());
  const int threads = options.threads.value_or(runtime::available_cores());
  runtime::ThreadPool pool(threads);

  const auto width = 1 + static_cast<std::size_t>(problem.layout.size());

  auto evaluate_one = [&](std::span<const double> x, std::span<double> outcome) {
    const double value = objective(x, outcome.subspan(1 + gaps));
    if (constraints) {
      const std::vector<double> values = constraints(x);
      if (values.size() != gaps) {
        throw InputError("the constraints gave {} values at first, and now {}", gaps, values.size());
      }
      std::copy(values.begin(), values.end(), outcome.begin() + 1);
    }
    outcome[0] = value;
  };
  problem.black_box.emplace().evaluate = [&](const problem::EvaluationBatch& exchange) {
    const std::vector<double> points = exchange.read_points();
    std::vector<double> outcomes(static_cast<std::size_t>(exchange.count) * width, std::nan(""));
    constexpr int kChunksPerThread = 16;
    const int chunks = std::min(exchange.count, threads * kChunksPerThread);
    std::atomic<int> done = 0;
    pool.share(chunks, std::min(threads, chunks), [&](int /*member*/, std::int64_t chunk) {
      int own = 0;
      for (auto row = static_cast<std::size_t>(exchange.count * chunk / chunks);
           std::cmp_less(row, exchange.count * (chunk + 1) / chunks); ++row) {
        own += call.attempt([&] {
          evaluate_one(std::span(points).subspan(row * dimension, dimension),
                       std::span(outcomes).subspan(row * width, width));
        })
                   ? 1
                   : 0;
      }
      done += own;
    });
    exchange.write_outcomes(outcomes);
    return done.load();
  };
  return call.search(problem);
}

}  // namespace

Result detail::minimize_traced(const TracedFunction& objective, const TracedFunction& constraints, const Bounds& bounds,
                               const Options& options) {
  Call call(options);
  const problem::Problem outline{"the objective", api::variables_in(bounds), options.maximize};
  return call.search(problem::problem_of(
      record(objective, constraints, outline.dimension(), call.engine_options().precision, options.equalities),
      outline));
}

Result detail::minimize_plain(const PlainObjective& objective, const PlainConstraints& constraints,
                              const Bounds& bounds, const Options& options) {
  return search_by_calls([&](std::span<const double> x, std::span<double> /*others*/) { return objective(x); }, 1,
                         constraints, bounds, options);
}

Result detail::minimize_plain(const PlainObjectives& objectives, const PlainConstraints& constraints,
                              const Bounds& bounds, const Options& options) {
  auto first_of = [&](std::span<const double> x, std::span<double> others) {
    const std::vector<double> values = objectives(x);
    if (values.size() != 1 + others.size()) {
      throw InputError("the objectives gave {} values at first, and now {}", 1 + others.size(), values.size());
    }
    std::copy(values.begin() + 1, values.end(), others.begin());
    return values[0];
  };
  return search_by_calls(first_of, std::ssize(objectives(centre_of(bounds))), constraints, bounds, options);
}

}  // namespace cardumen
