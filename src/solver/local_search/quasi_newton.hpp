#pragma once

#include "solver/local_search/evaluator.hpp"
#include "solver/local_search/quadratic_step.hpp"

namespace cardumen::solver {

/// One start of a quasi-Newton descent that needs no derivatives. It asks for a stencil of probes and for a line of
/// them in turn.
///
/// The inverse Hessian is kept as a set of conjugate axes, updated by BFGS in product form (Coope, 1987). Differences
/// are taken along those axes, so the stencil follows a narrow valley, and its second differences rescale each axis for
/// free. With constraints the Hessian is the Lagrangian's, and each step solves a quadratic programme (Powell, 1978).
class QuasiNewton {
 public:
  struct Limits {
    int iterations;    // with none, the start is only evaluated
    double tolerance;  // the descent ends when its steps promise less than this share of the value
  };

  QuasiNewton(Reals start, const Evaluator& evaluator, const Limits& limits);

  [[nodiscard]] bool is_over() const { return phase_ == Phase::over; }

  /// Of the next request.
  [[nodiscard]] int probe_count() const;

  /// Adds no more vectors than `probe_count() + 1`.
  void request(Probes& probes);
  void receive(std::span<const Reading> readings);

  void serialize(const Serializer& serializer);

 private:
  enum class Phase : std::uint8_t { start, stencil, line, over };

  [[nodiscard]] std::span<double> axis(std::size_t j) { return std::span(axes_).subspan(j * x_.size(), x_.size()); }
  [[nodiscard]] double lagrangian(double cost, std::span<const double> residuals) const {
    return cost + dot(multipliers_, residuals);
  }
  [[nodiscard]] double penalised(double cost, std::span<const double> residuals) const;
  [[nodiscard]] Reals lagrangian_gradient() const;
  [[nodiscard]] bool is_usable(const Reading& reading) const;
  void stand_at(const Reading& reading);
  void reset_axes();
  void choose_spans();
  void differentiate(std::size_t j, const Reading& ahead, const Reading& behind);
  void update_axes();
  void choose_direction();
  void take_best_step(std::span<const Reading> readings);

  std::span<const int> continuous_;
  ir::Type real_;
  double epsilon_;
  Limits limits_;
  Phase phase_ = Phase::start;
  int iteration_ = 0;
  int small_steps_ = 0;
  int shortenings_ = 0;
  bool has_fresh_axes_ = true;
  bool was_consistent_ = true;

  Reals x_;
  double cost_ = 0;
  double violation_ = 0;
  Reals residuals_;
  Reals axes_;
  Reals axis_lengths_;
  Reals spans_;  // how far along each axis the stencil reaches
  Reals direction_;

  // Measured along the axes.
  Reals gradient_;
  std::vector<LinearConstraint> linear_;
  Reals margins_;  // by which a step keeps inside each inequality
  Reals step_;
  Reals earlier_gradient_;
  Reals multipliers_;
  Reals weights_;  // of each residual, in the line search
};

}  // namespace cardumen::solver
