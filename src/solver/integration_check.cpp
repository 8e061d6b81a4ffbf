#include "solver/integration_check.hpp"

#include <cmath>

#include "support/error.hpp"

namespace cardumen::solver {

bool integrations_agree(double fixed, double accurate, double ordinary) {
  return fixed == accurate || std::abs(fixed - accurate) <= 1e-3 * std::abs(fixed) + 1e-6 * ordinary;
}

std::optional<std::string> integration_error(const problem::Problem& problem, const Solution& best, double ordinary) {
  const problem::Evaluation fixed = problem::evaluate(problem, best.point, ir::Type::f64);
  problem::Evaluation accurate;
  try {
    accurate = problem::evaluate(problem.with_error_control(), best.point, ir::Type::f64);
  } catch (const InputError&) {  // the system is past the limits of error control
    return std::nullopt;
  }
  auto message = [](std::string_view figure, double own, double other) {
    return fmt::format(
        "the fixed steps are too few: at the answer, {} is {:.6g} with them and {:.6g} with error control; remove "
        "steps",
        figure, own, other);
  };
  for (std::size_t k = 0; k < fixed.values.size(); ++k) {
    if (!integrations_agree(fixed.values[k], accurate.values[k], ordinary)) {
      return message("the objective", fixed.values[k], accurate.values[k]);
    }
  }
  for (std::size_t k = 0; k < fixed.constraints.size(); ++k) {
    const problem::ConstraintState& own = fixed.constraints[k];
    const problem::ConstraintState& other = accurate.constraints[k];
    for (const auto& [a, b] : {std::pair{own.left, other.left}, {own.right, other.right}}) {
      if (other.is_violated() && !integrations_agree(a, b, 0)) return message("a side of " + own.text, a, b);
    }
  }
  return std::nullopt;
}

}  // namespace cardumen::solver
