#include "problem/evaluation.hpp"

#include <algorithm>
#include <cmath>

#include "compiler/trace/array_functions.hpp"
#include "problem/attached_problem.hpp"
#include "problem/host_evaluation.hpp"
#include "problem/parts.hpp"

namespace cardumen::problem {

using trace::Array;
using trace::Value;

Array tolerance_of(const Sides& sides, Strictness strictness) {
  const Array size = lesser(abs(sides.left), abs(sides.right));
  return elementwise(sides.scale ? greater(*sides.scale, size) : size,
                     [=](Value scale) { return scale * equality_tolerance(scale.type(), strictness); });
}

Array excess(const Constraint& constraint, const Sides& sides, Strictness strictness) {
  if (!constraint.is_equality) return select(sides.left <= sides.right, 0, sides.left - sides.right);
  return greater(0, abs(sides.left - sides.right) - tolerance_of(sides, strictness));
}

bool Evaluation::is_feasible() const {
  return std::none_of(constraints.begin(), constraints.end(),
                      [](const ConstraintState& state) { return state.is_violated(); });
}

Evaluation evaluate(const Problem& problem, const Point& point, ir::Type real, Strictness strictness) {
  std::vector<double> outputs;
  if (const auto* const external = std::get_if<ExternalFunction>(&problem.function)) {
    outputs.assign(static_cast<std::size_t>(external->outputs), std::nan(""));
    external->code->evaluate(flattened(point), outputs, [] { return false; });
  }
  std::vector<trace::Shape> shapes;
  const std::vector<double> numbers = compute([&](ir::Module& module) {
    Model model = problem.attach(module, real);
    if (!outputs.empty()) model = with_outputs(model, constant_array("outputs", real, outputs));
    const Outcome outcome =
        with_scales(problem, model, split(problem.variables, constant_array("point", real, flattened(point))), true);
    std::vector<Array> pieces{outcome.objective};
    pieces.insert(pieces.end(), outcome.other_objectives.begin(), outcome.other_objectives.end());
    for (std::size_t k = 0; k < outcome.constraints.size(); ++k) {
      const Sides& sides = outcome.constraints[k];
      const Array broken = excess(problem.constraints[k], sides, strictness);
      shapes.push_back(broken.shape());
      for (const Array& part : {sides.left, sides.right, broken, tolerance_of(sides, Strictness::accepted)}) {
        const Array whole(broken.shape(), [part](const trace::Values& index) { return part.broadcast_at(index); });
        pieces.push_back(reshape(whole, {broken.size()}));
      }
    }
    return trace::concatenate(pieces);
  });

  constexpr double kTolerancesWhileActive = 100;
  Evaluation evaluation{numbers[0], {}, {numbers.begin(), numbers.begin() + problem.objectives()}};
  const double* next = numbers.data() + problem.objectives();
  for (std::size_t k = 0; k < shapes.size(); ++k) {
    const std::int64_t size = trace::size_of(shapes[k]);
    for (int j = 0; j < size; ++j) {
      const double left = next[j];
      const double right = next[size + j];
      const double broken = next[2 * size + j];
      const double tolerance = next[3 * size + j];
      evaluation.constraints.push_back(
          {problem.constraints[k].text, shapes[k].empty() ? std::nullopt : std::optional(j), left, right, broken,
           broken == 0 && std::abs(left - right) <= kTolerancesWhileActive * tolerance, tolerance});
    }
    next += 4 * size;
  }
  return evaluation;
}

}  // namespace cardumen::problem
