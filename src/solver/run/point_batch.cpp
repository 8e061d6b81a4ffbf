#include "solver/run/point_batch.hpp"

#include "algorithms/population/score.hpp"
#include "compiler/ir/passes.hpp"
#include "runtime/cpu/cpu_device.hpp"
#include "support/splitmix64.hpp"

namespace cardumen::solver {

PointBatch::PointBatch(const problem::Problem& problem, const problem::Calibration& calibration, ir::Type real,
                       const pareto::Points& points, problem::EvaluationLogger logger)
    : count_(points.size()),
      objectives_(problem.objectives()),
      residuals_(static_cast<int>(problem::equality_flags(problem, real).size())),
      logger_(std::move(logger)),
      device_(runtime::open_interpreter({.threads = 1})) {
  using trace::Value;
  ir::Module module;
  const problem::AttachedProblem objective(module, problem, calibration, real, count_);
  buffers_ = objective.buffers ? *objective.buffers : problem::EvaluationBuffers(module, problem, real, count_);
  if (logger_) record_.emplace(module, problem, real, count_);
  figures_.emplace(module, "figures", real, count_, 1 + objectives_ + 2 * residuals_);
  trace::add_stage(module, "evaluate", [&](Value item) {
    const std::vector<trace::Array> variables = problem::split(problem.variables, buffers_->points.row(item));
    const problem::Outcome outcome = objective.buffers ? objective.receive(item) : objective.evaluate(variables);
    const population::Score score = population::Score::of(problem, outcome);
    figures_->put(item, 0, score.violation);
    figures_->put(item, 1, score.cost);
    for (int k = 0; const problem::ObjectiveInfo& each : problem.several_objectives) {
      const Value value = outcome.objectives()[k];
      figures_->put(item, ++k, select(score.is_undefined(), HUGE_VAL, each.maximize ? -value : value));
    }
    if (objectives_ > 1) figures_->put(item, 0, select(score.is_undefined(), HUGE_VAL, score.violation));
    std::vector<trace::Array> columns = problem::residuals_of(outcome);
    for (const problem::Sides& sides : outcome.constraints) {
      columns.push_back(problem::tolerance_of(sides, problem::Strictness::search));
    }
    problem::for_each_element(columns,
                              [&](Value j, Value figure) { figures_->put(item, j + (1 + objectives_), figure); });
    if (!record_) return;
    record_->note_point(item, variables);
    record_->note_outcome(item, outcome, score.violation);
  });
  executable_ = device_->load(std::make_shared<ir::Module>(ir::simplify(std::move(module))), {});
  executable_->write_numbers(buffers_->points.id(), points.costs);
}

PointBatch::Reading PointBatch::read() {
  executable_->run({{0, count_}}, 0, 1);
  if (record_) logger_(record_->read(*executable_, 0, count_), 0, 0);
  const pareto::Points rows{
      figures_->columns(),
      executable_->read_numbers(figures_->id(), 0, static_cast<std::uint64_t>(count_) * figures_->columns())};
  auto columns = [&](int first, int count) {
    pareto::Points some{std::max(count, 1)};
    for (int k = 0; k < count_; ++k) {
      some.add(rows[k].subspan(static_cast<std::size_t>(first), static_cast<std::size_t>(count)));
    }
    return some;
  };
  return {{{buffers_->points.columns(), batch().read_points()}, rows.column(0), columns(1, objectives_)},
          columns(1 + objectives_, residuals_),
          columns(1 + objectives_ + residuals_, residuals_)};
}

pareto::Points sample_points(const problem::Encoding& encoding, int count, std::span<const double> centre,
                             std::optional<double> spread) {
  SplitMix64 generator(0, 0);
  const problem::Encoding by_keys(encoding.variables(), encoding.real());
  std::vector<double> genes;
  for (int k = 0; k < count; ++k) {
    for (std::size_t j = 0; j < by_keys.lower().size(); ++j) {
      const double share = generator.uniform();
      const double step = share * by_keys.half_width(j);
      const double gene = spread ? centre[j] + (2 * share - 1) * *spread : by_keys.lower()[j] + step + step;
      genes.push_back(std::clamp(gene, by_keys.lower()[j], by_keys.upper()[j]));
    }
  }
  return by_keys.decode_rows(genes);
}

}  // namespace cardumen::solver
