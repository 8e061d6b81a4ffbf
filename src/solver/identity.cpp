#include "solver/identity.hpp"

#include "algorithms/population/score.hpp"
#include "compiler/ir/passes.hpp"
#include "compiler/trace/array_functions.hpp"
#include "problem/evaluation_batch.hpp"
#include "problem/parts.hpp"
#include "runtime/cpu/cpu_device.hpp"
#include "support/digests.hpp"
#include "support/hash.hpp"

namespace cardumen::solver {
namespace {

/// A point, and its violation and objectives.
struct Record {
  std::vector<double> point;
  std::vector<double> figures;
};

std::vector<Record> records_in(const problem::Problem& problem, const RunResult& result) {
  std::vector<Record> records;
  if (!result.front) {
    const auto [violation, cost] = result.best.fitness;
    return {{problem::flattened(result.best.point), {violation, problem.cost_of(cost)}}};
  }
  for (const int k : {0, result.front->costs.size() - 1}) {
    if (result.front->points.empty()) break;
    Record& record =
        records.emplace_back(Record{problem::flattened(result.front->points[static_cast<std::size_t>(k)]), {0}});
    for (const double value : problem.values_of(result.front->costs[k])) record.figures.push_back(value);
  }
  return records;
}

/// The figures of so many calls, one after another. Empty if the search was stopped meanwhile.
std::vector<double> figures_at(const problem::Problem& problem, ir::Type real, const Record& record, int calls,
                               const Monitor& monitor) {
  ir::Module module;
  const problem::EvaluationBuffers port(module, problem, real, calls);
  const trace::Matrix figures(module, "figures", real, calls, 1 + problem.objectives());
  trace::add_stage(module, "figures", [&](trace::Value item) {
    const problem::Outcome outcome = port.receive(item);
    figures.put(item, 0, population::Score::of(problem, outcome).violation);
    for (int k = 0; k < problem.objectives(); ++k) figures.put(item, k + 1, outcome.objectives()[k]);
  });
  const auto device = runtime::open_interpreter({.threads = 1});
  const auto executable = device->load(std::make_shared<ir::Module>(ir::simplify(std::move(module))), {});
  std::vector<double> points;
  for (int k = 0; k < calls; ++k) points.insert(points.end(), record.point.begin(), record.point.end());
  executable->write_numbers(port.points.id(), points);
  const problem::EvaluationBatch exchange{executable.get(), port, calls,
                                          [&] { return monitor.own_reason_to_stop().has_value(); }, monitor.ranks};
  if (problem.black_box->evaluate(exchange) < calls) return {};
  executable->run({{0, calls}}, 0, 1);
  return executable->read_numbers(figures.id(), 0, record.figures.size() * static_cast<std::size_t>(calls));
}

/// A score stands for infinity and NaN by other numbers, so those are not compared.
bool is_the_same(double stored, double now, ir::Type real) {
  return !(std::abs(stored) < population::largest_finite(real)) || agree({0, stored}, {0, now}, real);
}

[[noreturn]] void refuse(const char* figure, double stored, double now) {
  throw InputError(
      "the checkpoint is of another problem: the {} at its best point was {:.10g}, and is now {:.10g}; name another "
      "file",
      figure, stored, now);
}

}  // namespace

Identity identity_of(const problem::Problem& problem, ir::Type real) {
  ir::Module module;
  const problem::Model model = problem.attach(module, real);
  trace::add_stage(module, "model", [&](trace::Value /*item*/) {
    std::vector<trace::Array> variables;
    for (const problem::Variable& each : problem.variables) {
      variables.push_back(reshape(trace::Vector(module, "x", real, each.size()).all(), each.shape));
    }
    for (int k = 0; k < problem.outputs; ++k) variables.emplace_back(trace::Vector(module, "output", real, 1)[0]);
    const problem::Outcome outcome = model(variables);
    trace::Vector(module, "objectives", real, problem.objectives()).put_all(outcome.objectives());
    trace::Vector(module, "violation", real, 1).put(0, population::Score::of(problem, outcome).violation);
  });
  Hash data;
  for (const ir::Buffer& buffer : module.buffers) data.add(buffer.contents);
  return {source_digest(), Hash().add(ir::print(ir::simplify(std::move(module)))).digest(), data.digest()};
}

void check_by_calling(const problem::Problem& problem, ir::Type real, const RunResult& stored, const Monitor& monitor) {
  // The best of many noisy values lies far out, and a few calls show only a part of the noise.
  constexpr int kRepeats = 8;
  constexpr double kRangesAllowed = 10;
  for (const Record& record : records_in(problem, stored)) {
    const std::vector<double> once = figures_at(problem, real, record, 1, monitor);
    if (once.empty()) return;
    if (std::ranges::equal(record.figures, once, [&](double a, double b) { return is_the_same(a, b, real); })) continue;
    const std::vector<double> again = figures_at(problem, real, record, kRepeats, monitor);
    for (std::size_t k = 0; k < once.size() && !again.empty(); ++k) {
      double least = once[k];
      double most = once[k];
      for (std::size_t at = k; at < again.size(); at += once.size()) {
        if (!std::isfinite(again[at])) continue;  // a call that failed
        least = std::isfinite(least) ? std::min(least, again[at]) : again[at];
        most = std::isfinite(most) ? std::max(most, again[at]) : again[at];
      }
      const double then = record.figures[k];
      if (is_the_same(then, least, real) || std::abs(then - least) <= kRangesAllowed * (most - least)) continue;
      refuse(k == 0 && std::isfinite(least) ? "violation" : "objective",
             k == 0 && !std::isfinite(least) ? record.figures[1] : then,
             k == 0 && !std::isfinite(least) ? once[1] : least);
    }
  }
}

void check_answer(const problem::Problem& problem, ir::Type real, const RunResult& result) {
  const Solution& best = result.best;
  if (result.front || best.fitness.violation != 0) return;
  const double stored = problem.cost_of(best.fitness.cost);
  if (!is_the_same(stored, best.evaluation.value, real)) refuse("objective", stored, best.evaluation.value);
}

}  // namespace cardumen::solver
