#include "solver/local_search/evaluator.hpp"

#include "algorithms/bound_transform.hpp"
#include "algorithms/population/population_schedule.hpp"
#include "compiler/ir/passes.hpp"
#include "problem/host_evaluation.hpp"

namespace cardumen::solver {
namespace {

using ir::Type;
using trace::Array;
using trace::Matrix;
using trace::Value;
using trace::Vector;

/// A launch holds about this many numbers, and always the stencil of one start.
constexpr int kNumbersPerLaunch = 1 << 16;
constexpr int kFewestProbes = 64;
constexpr int kUsualProbes = 1024;

/// For each element of each constraint.
std::vector<bool> equalities_of(const problem::Problem& problem, const problem::Encoding& encoding) {
  if (!problem.attach) {
    std::vector<bool> equalities(static_cast<std::size_t>(problem.layout.size()), true);
    std::fill_n(equalities.begin(), problem.layout.inequalities, false);
    return equalities;
  }
  ir::Module module;
  const trace::Recording recording(module, "shapes");
  const Vector genes(module, "genes", encoding.real(), encoding.dimension());
  std::vector<Array> inputs = encoding.attach(module)(genes.all());
  inputs.insert(inputs.end(), static_cast<std::size_t>(problem.outputs), genes[0]);
  const problem::Outcome outcome = problem.attach(module, encoding.real())(inputs);
  std::vector<bool> equalities;
  for (std::size_t k = 0; k < outcome.constraints.size(); ++k) {
    const Array gaps = outcome.constraints[k].left - outcome.constraints[k].right;
    equalities.insert(equalities.end(), static_cast<std::size_t>(gaps.size()), problem.constraints[k].is_equality);
  }
  return equalities;
}

}  // namespace

Evaluator::Evaluator(const problem::Problem& problem, const problem::Encoding& encoding, runtime::Device& device,
                     problem::EvaluationLogger logger)
    : problem_(problem), encoding_(encoding), device_(device), logger_(std::move(logger)) {
  if (!problem.constraints.empty()) equalities_ = equalities_of(problem, encoding);
  const Reals spacing = encoding.spacing();
  for (std::size_t k = 0; k < spacing.size(); ++k) {
    if (spacing[k] == 0 && encoding.lower()[k] < encoding.upper()[k]) continuous_.push_back(static_cast<int>(k));
  }
  const auto numbers = static_cast<int>(spacing.size() + equalities_.size());
  capacity_ = std::max(kNumbersPerLaunch / numbers, 2 * static_cast<int>(continuous_.size()) + kFewestProbes);
  ir::Module module;
  trace_stages(module);
  module_ = std::make_shared<ir::Module>(ir::simplify(std::move(module)));
  operations_ = ir::count_operations(*module_, module_->stages[0]) + problem.unseen_operations;
  if (!logger_) return;
  // Traced again, since the count of operations steers the search and must not depend on a log.
  module = {};
  record_.emplace(module, problem, encoding.real(), capacity_);
  trace_stages(module);
  module_ = std::make_shared<ir::Module>(ir::simplify(std::move(module)));
}

Reals Evaluator::continuity() const {
  Reals flags(static_cast<std::size_t>(encoding_.dimension()));
  for (const int gene : continuous_) flags[static_cast<std::size_t>(gene)] = 1;
  return flags;
}

void Evaluator::trace_stages(ir::Module& module) {
  const Type real = module.real = encoding_.real();
  const Matrix vectors(module, "vectors", Type::f64, capacity_, encoding_.dimension());
  const Vector bases(module, "bases", Type::i32, capacity_);
  const Vector directions(module, "directions", Type::i32, capacity_);
  const Vector lengths(module, "lengths", Type::f64, capacity_);
  const Matrix genes(module, "genes", real, capacity_, encoding_.dimension());
  const population::Scores scores(module, "probe", real, capacity_, true);
  const Matrix gaps(module, "gaps", real, capacity_, std::max(static_cast<int>(equalities_.size()), 1));
  buffers_ = {vectors.id(), bases.id(),     directions.id(),      lengths.id(),
              genes.id(),   scores.costs(), *scores.violations(), gaps.id()};

  const algorithms::BoundTransform folded(module, encoding_);
  const population::Box box{{module, "lower", real, encoding_.lower()}, {module, "upper", real, encoding_.upper()}};
  const trace::Numbers is_continuous(module, "is_continuous", real, continuity());
  const problem::Encoding::Decoder decode = encoding_.attach(module);
  auto variables_of = [&](Value item) {
    const Array x = fma(lengths[item], vectors.row(directions[item]), vectors.row(bases[item]));
    genes.put_row(item, box.confine(select(*is_continuous != 0, folded.genes_at(x), x.to(real))));
    std::vector<Array> variables = decode(genes.row(item));
    if (record_) record_->note_point(item, variables);
    return variables;
  };
  if (problem_.black_box) {
    port_.emplace(module, problem_, real, capacity_);
    trace::add_stage(module, "propose", [&](Value item) { port_->send(item, variables_of(item)); });
  }
  const problem::Model model = port_ ? nullptr : problem_.attach(module, real);
  trace::add_stage(module, "probe", [&](Value item) {
    const problem::Outcome outcome = port_ ? port_->receive(item) : model(variables_of(item));
    const population::Score score = population::Score::of(problem_, outcome);
    scores.put(item, score);
    if (record_) record_->note_outcome(item, outcome, score.violation);
    int first = 0;
    for (const problem::Sides& sides : outcome.constraints) {
      const Array gap = sides.left - sides.right;
      trace::for_each(gap.size(), [&](Value j) { gaps.put(item, j + first, gap[j]); });
      first += gap.size();
    }
  });
  // Most launches are far below the capacity, so the schedule is the one for few items.
  for (ir::Program& stage : module.stages) stage.items = std::min(capacity_, kUsualProbes);
}

void Evaluator::launch(const Probes& probes) {
  if (!executable_) executable_ = device_.load(module_, {});
  executable_->write(buffers_.vectors, 0, std::as_bytes(std::span(probes.vectors)));
  executable_->write(buffers_.bases, 0, std::as_bytes(std::span(probes.bases)));
  executable_->write(buffers_.directions, 0, std::as_bytes(std::span(probes.directions)));
  executable_->write(buffers_.lengths, 0, std::as_bytes(std::span(probes.lengths)));
  count_ = static_cast<int>(probes.lengths.size());
  executable_->advance({{{.stage = 0, .count = count_}}, 1, 1, population::kMostGenerations, true});
}

std::span<const Reading> Evaluator::read() {
  if (port_) executable_->run({{.stage = 1, .count = count_}}, 0, 1);
  const auto count = static_cast<std::size_t>(count_);
  const Reals costs = executable_->read_numbers(buffers_.costs, 0, count);
  const Reals violations = executable_->read_numbers(buffers_.violations, 0, count);
  gaps_ = executable_->read_numbers(buffers_.gaps, 0, count * equalities_.size());
  if (record_) logger_(record_->read(*executable_, 0, count_));
  readings_.clear();
  for (std::size_t k = 0; k < count; ++k) {
    readings_.push_back(
        {{violations[k], costs[k]}, std::span(gaps_).subspan(k * equalities_.size(), equalities_.size())});
  }
  return readings_;
}

Reals Evaluator::genes(std::size_t first, std::size_t count) {
  const auto dimension = static_cast<std::size_t>(encoding_.dimension());
  return executable_->read_numbers(buffers_.genes, first * dimension, count * dimension);
}

Reals Evaluator::coordinates_of(const Reals& genes) const {
  return problem::compute([&](ir::Module& module) {
    const int dimension = encoding_.dimension();
    const Array all = reshape(problem::constant_array("genes", Type::f64, genes),
                              {static_cast<int>(genes.size()) / dimension, dimension});
    return select(problem::constant_array("is_continuous", Type::f64, continuity()) != 0,
                  algorithms::BoundTransform(module, encoding_).coordinates_of(all), all);
  });
}

}  // namespace cardumen::solver
