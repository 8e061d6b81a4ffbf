#include "solver/local_search/quadratic_step.hpp"

#include <algorithm>
#include <cmath>

namespace cardumen::solver {
namespace {

/// Keeps the equations solvable where limits are parallel or contradict one another.
constexpr double kRidge = 1e-11;

/// Solves a symmetric positive definite system, of which the lower triangle is given, in place.
void solve_system(std::vector<Reals>& matrix, Reals& right) {
  for (std::size_t i = 0; i < right.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      const double rest = matrix[i][j] - dot(std::span(matrix[i]).first(j), matrix[j]);
      matrix[i][j] = j < i ? rest / matrix[j][j] : std::sqrt(std::max(rest, kRidge));
    }
    right[i] = (right[i] - dot(std::span(matrix[i]).first(i), right)) / matrix[i][i];
  }
  for (std::size_t i = right.size(); i-- > 0;) {
    right[i] /= matrix[i][i];
    add_scaled(std::span(right).first(i), -right[i], matrix[i]);
  }
}

class ActiveSet {
 public:
  ActiveSet(const Reals& gradient, const std::vector<LinearConstraint>& limits, const Reals& guess)
      : limits_(limits),
        result_{gradient, Reals(limits.size()), true},
        noise_(1e-14 * std::sqrt(dot(gradient, gradient))) {
    scale(result_.step, -1);
    for (std::size_t i = 0; i < limits.size(); ++i) {
      lengths_.push_back(std::sqrt(dot(limits[i].slopes, limits[i].slopes)));
      if (!(lengths_[i] > 0) || !(limits[i].is_equality || guess[i] > 0)) continue;
      active_.push_back(i);
      raise(i, guess[i]);
    }
  }

  QuadraticStep solve() {
    for (std::size_t round = 0; round < 4 * limits_.size(); ++round) {
      if (move_multipliers() && !activate_worst()) break;
    }
    move_multipliers();  // takes out what the ridge and rounding have left
    const double reach = std::sqrt(dot(result_.step, result_.step));
    for (const std::size_t i : active_) result_.is_consistent &= std::abs(distance(i)) <= 1e-4 * reach + 100 * noise_;
    return std::move(result_);
  }

 private:
  /// How far the step is beyond a limit.
  [[nodiscard]] double distance(std::size_t i) const {
    return (limits_[i].value + dot(limits_[i].slopes, result_.step)) / lengths_[i];
  }

  void raise(std::size_t i, double amount) {
    result_.multipliers[i] += amount;
    add_scaled(result_.step, -amount, limits_[i].slopes);
  }

  /// Moves towards the multipliers that make the active limits hold exactly. Returns false if one reached 0 first and
  /// was dropped.
  bool move_multipliers() {
    std::vector<Reals> cosines;
    Reals changes;
    for (const std::size_t i : active_) {
      Reals& row = cosines.emplace_back();
      for (std::size_t k = 0; k < cosines.size(); ++k) {
        row.push_back(dot(limits_[i].slopes, limits_[active_[k]].slopes) / lengths_[i] / lengths_[active_[k]]);
      }
      row.back() += kRidge;
      changes.push_back(distance(i));
    }
    solve_system(cosines, changes);
    double share = 1;
    std::size_t blocking = limits_.size();
    for (std::size_t k = 0; k < active_.size(); ++k) {
      const std::size_t i = active_[k];
      changes[k] /= lengths_[i];
      if (limits_[i].is_equality || result_.multipliers[i] + share * changes[k] >= 0) continue;
      share = -result_.multipliers[i] / changes[k];
      blocking = i;
    }
    for (std::size_t k = 0; k < active_.size(); ++k) raise(active_[k], share * changes[k]);
    if (blocking == limits_.size()) return true;
    result_.multipliers[blocking] = 0;
    std::erase(active_, blocking);
    return false;
  }

  bool activate_worst() {
    double farthest = noise_;
    std::size_t worst = limits_.size();
    for (std::size_t i = 0; i < limits_.size(); ++i) {
      if (!(lengths_[i] > 0) || !(distance(i) > farthest) ||
          std::find(active_.begin(), active_.end(), i) != active_.end()) {
        continue;
      }
      farthest = distance(i);
      worst = i;
    }
    if (worst < limits_.size()) active_.push_back(worst);
    return worst < limits_.size();
  }

  const std::vector<LinearConstraint>& limits_;
  QuadraticStep result_;
  double noise_;
  Reals lengths_;
  std::vector<std::size_t> active_;
};

}  // namespace

QuadraticStep quadratic_step(const Reals& gradient, const std::vector<LinearConstraint>& limits, const Reals& guess) {
  return ActiveSet(gradient, limits, guess).solve();
}

}  // namespace cardumen::solver
