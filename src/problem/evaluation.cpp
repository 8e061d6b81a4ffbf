#include "problem/evaluation.hpp"

#include <algorithm>
#include <cmath>

#include "compiler/trace/array_functions.hpp"
#include "problem/evaluation_batch.hpp"
#include "problem/host_evaluation.hpp"
#include "problem/parts.hpp"

namespace cardumen::problem {

using trace::Array;
using trace::Value;

Array excess(const Constraint& constraint, const Sides& sides) {
  return trace::elementwise({sides.left, sides.right},
                            [is_equality = constraint.is_equality](const trace::Values& side) {
                              if (!is_equality) return select(side[0] <= side[1], 0, side[0] - side[1]);
                              const Value size = greater(lesser(abs(side[0]), abs(side[1])), 1);
                              return greater(0, abs(side[0] - side[1]) - size * equality_tolerance(size.type()));
                            });
}

bool Evaluation::is_feasible() const {
  return std::none_of(constraints.begin(), constraints.end(),
                      [](const ConstraintState& state) { return state.is_violated(); });
}

Evaluation evaluate(const Problem& problem, const Point& point, ir::Type real) {
  std::vector<double> outputs(static_cast<std::size_t>(problem.outputs), std::nan(""));
  if (problem.external) problem.external->evaluate(flattened(point), outputs, [] { return false; });
  std::vector<trace::Shape> shapes;
  const std::vector<double> numbers = compute([&](ir::Module& module) {
    std::vector<Array> variables;
    for (std::size_t k = 0; k < point.size(); ++k) {
      variables.push_back(reshape(constant_array("variable", real, point[k]), problem.variables[k].shape));
    }
    const Model model = problem.attach(module, real);
    const Outcome outcome = problem.external
                                ? outcome_of_outputs(model, variables, constant_array("outputs", real, outputs))
                                : model(variables);
    std::vector<Array> pieces{outcome.objective};
    pieces.insert(pieces.end(), outcome.other_objectives.begin(), outcome.other_objectives.end());
    for (std::size_t k = 0; k < outcome.constraints.size(); ++k) {
      const Sides& sides = outcome.constraints[k];
      const Array broken = excess(problem.constraints[k], sides);
      shapes.push_back(broken.shape());
      for (const Array& part : {sides.left, sides.right, broken}) {
        const Array whole(broken.shape(), [part](const trace::Values& index) { return part.broadcast_at(index); });
        pieces.push_back(reshape(whole, {broken.size()}));
      }
    }
    return trace::concatenate(pieces);
  });

  Evaluation evaluation{numbers[0], {}, {numbers.begin(), numbers.begin() + problem.objectives()}};
  const double closeness = 100 * equality_tolerance(real);
  const double* next = numbers.data() + problem.objectives();
  for (std::size_t k = 0; k < shapes.size(); ++k) {
    const std::int64_t size = trace::size_of(shapes[k]);
    for (int j = 0; j < size; ++j) {
      const double left = next[j];
      const double right = next[size + j];
      const double broken = next[2 * size + j];
      const bool is_close =
          std::abs(left - right) <= closeness * std::max(1.0, std::min(std::abs(left), std::abs(right)));
      evaluation.constraints.push_back({problem.constraints[k].text,
                                        shapes[k].empty() ? std::nullopt : std::optional(j), left, right, broken,
                                        broken == 0 && is_close});
    }
    next += 3 * size;
  }
  return evaluation;
}

}  // namespace cardumen::problem
