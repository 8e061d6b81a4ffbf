#include "solver/local_search/quasi_newton.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "algorithms/population/score.hpp"

namespace cardumen::solver {
namespace {

constexpr std::array kLineSteps{1.0, 0.5, 2.0, 0.2, 5.0, 0.05, 0.008, 0.0005};

/// In the folded box, which is 2 wide.
constexpr double kLongestStep = 1;

/// An axis that seems flat grows slowly, since the next point may bend.
constexpr double kLeastCurvature = 0.1;

constexpr int kSmallStepsToEnd = 3;

/// A value that rises this many times as much on one side of a stencil as it changes on the other has jumped.
constexpr double kLeastJump = 1e3;

/// An optimum at a jump may be nearer than any step of the line, so a polish tries shorter lines before it gives up.
constexpr double kShortening = 1e-4;
constexpr int kMostShortenings = 2;

}  // namespace

QuasiNewton::QuasiNewton(Reals start, const Evaluator& evaluator, const Limits& limits)
    : continuous_(evaluator.continuous_genes()),
      real_(evaluator.real()),
      epsilon_(real_ == ir::Type::f32 ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon()),
      limits_(limits),
      x_(std::move(start)),
      axis_lengths_(continuous_.size()),
      spans_(continuous_.size()),
      gradient_(continuous_.size()) {
  if (limits.iterations == 0) return;
  for (const bool is_equality : evaluator.equalities()) linear_.push_back({Reals(continuous_.size()), 0, is_equality});
  reset_axes();
}

void QuasiNewton::reset_axes() {
  axes_.assign(continuous_.size() * x_.size(), 0);
  for (std::size_t j = 0; j < continuous_.size(); ++j) axis(j)[static_cast<std::size_t>(continuous_[j])] = 1;
  has_fresh_axes_ = true;
  step_ = earlier_gradient_ = Reals(continuous_.size());
  multipliers_ = weights_ = margins_ = Reals(linear_.size());
}

int QuasiNewton::probe_count() const {
  return static_cast<int>(phase_ == Phase::stencil ? 2 * continuous_.size()
                          : phase_ == Phase::line  ? kLineSteps.size()
                                                   : 1);
}

void QuasiNewton::request(Probes& probes) {
  const auto base = static_cast<int>(probes.vectors.size() / x_.size());
  probes.vectors.insert(probes.vectors.end(), x_.begin(), x_.end());
  if (phase_ == Phase::start) return probes.add(base, base, 0);
  if (phase_ == Phase::line) {
    probes.vectors.insert(probes.vectors.end(), direction_.begin(), direction_.end());
    for (const double length : kLineSteps) probes.add(base, base + 1, length);
    return;
  }
  choose_spans();
  probes.vectors.insert(probes.vectors.end(), axes_.begin(), axes_.end());
  for (int row = base; const double span : spans_) {
    probes.add(base, ++row, span);
    probes.add(base, row, -span);
  }
}

/// Short beside the last step, for accuracy, and yet long enough to change the value and the point by more than
/// rounding does.
void QuasiNewton::choose_spans() {
  double size = 0;
  for (const int gene : continuous_) size = std::max(size, std::abs(x_[static_cast<std::size_t>(gene)]));
  const double root = std::sqrt(epsilon_);
  const double wanted = std::sqrt(std::max(1e-4 * dot(step_, step_), 0.1 * root * std::abs(cost_)));
  for (std::size_t j = 0; j < spans_.size(); ++j) {
    const double length = axis_lengths_[j] = std::sqrt(dot(axis(j), axis(j)));
    const double distance =
        has_fresh_axes_ ? std::min(100 * root, 3e-3) : std::min(wanted * length, 10 * std::sqrt(root) / 2);
    spans_[j] = std::max(distance, 100 * epsilon_ * size) / length;
  }
}

void QuasiNewton::receive(std::span<const Reading> readings) {
  if (phase_ == Phase::line) return take_best_step(readings);
  if (phase_ == Phase::start) {
    stand_at(readings[0]);
    phase_ = is_usable(readings[0]) && limits_.iterations > 0 ? Phase::stencil : Phase::over;
    return;
  }
  std::fill(margins_.begin(), margins_.end(), 0);
  for (std::size_t j = 0; j < spans_.size(); ++j) differentiate(j, readings[2 * j], readings[2 * j + 1]);
  update_axes();
  choose_direction();
}

bool QuasiNewton::is_usable(const Reading& reading) const {
  return std::abs(reading.fitness.cost) < population::largest_finite(real_) &&
         std::all_of(reading.residuals.begin(), reading.residuals.end(),
                     [](double residual) { return std::isfinite(residual); });
}

void QuasiNewton::stand_at(const Reading& reading) {
  cost_ = reading.fitness.cost;
  violation_ = reading.fitness.violation;
  residuals_.assign(reading.residuals.begin(), reading.residuals.end());
}

/// Finds the slopes along one axis, and scales the axis to a curvature of 1.
void QuasiNewton::differentiate(std::size_t j, const Reading& ahead, const Reading& behind) {
  const Reading here{{violation_, cost_}, residuals_};
  auto is_smooth = [&](const Reading& side, const Reading& other) {
    return is_usable(side) && !(side.fitness.cost - cost_ > kLeastJump * std::abs(other.fitness.cost - cost_));
  };
  const Reading& high = is_smooth(ahead, behind) ? ahead : here;
  const Reading& low = is_smooth(behind, ahead) ? behind : here;
  const bool is_central = &high != &here && &low != &here;
  const double width = spans_[j] * (is_central ? 2 : 1);
  const double centre = lagrangian(cost_, residuals_);
  const double rise = lagrangian(high.fitness.cost, high.residuals) - centre;
  const double fall = lagrangian(low.fitness.cost, low.residuals) - centre;
  const double slope = (high.fitness.cost - low.fitness.cost) / width;

  // The floors keep a step along this axis inside the box where the curvature is slight or lost in rounding.
  const double steepness = std::max(std::abs(rise - fall) / width, 0.01 * std::abs(slope));
  double curvature =
      is_central ? std::max(std::abs(rise + fall), 4 * epsilon_ * std::abs(centre)) / spans_[j] / spans_[j] : 0;
  curvature = std::max({curvature, steepness * axis_lengths_[j] / kLongestStep, has_fresh_axes_ ? 0 : kLeastCurvature});
  const double factor = curvature > 0 ? 1 / std::sqrt(curvature) : 1;

  scale(axis(j), factor);
  step_[j] /= factor;
  earlier_gradient_[j] *= factor;
  gradient_[j] = slope * factor;
  for (std::size_t i = 0; i < linear_.size(); ++i) {
    const double residual_slope = (high.residuals[i] - low.residuals[i]) / width;
    linear_[i].slopes[j] = residual_slope * factor;
    const double share = real_ == ir::Type::f32 ? 3e-7 : 1e-12;
    if (!linear_[i].is_equality) {
      margins_[i] = std::max(margins_[i], share * std::abs(residual_slope) / axis_lengths_[j]);
    }
  }
}

Reals QuasiNewton::lagrangian_gradient() const {
  Reals total = gradient_;
  for (std::size_t i = 0; i < linear_.size(); ++i) add_scaled(total, multipliers_[i], linear_[i].slopes);
  return total;
}

/// The axes become (I + s vᵀ) times themselves, which is BFGS for the step s and the change y of the gradient.
void QuasiNewton::update_axes() {
  const double square = dot(step_, step_);
  Reals change = lagrangian_gradient();
  add_scaled(change, -1, earlier_gradient_);
  double bend = dot(step_, change);
  if (!(square > 0) || !std::isfinite(bend)) return;
  // Damping keeps the Hessian positive definite.
  constexpr double kLeastBend = 0.05;
  if (bend < kLeastBend * square) {
    const double kept = (1 - kLeastBend) * square / (square - bend);
    scale(change, kept);
    add_scaled(change, 1 - kept, step_);
    bend = kLeastBend * square;
  }
  Reals v = change;
  scale(v, -1 / bend);
  add_scaled(v, 1 / std::sqrt(square) / std::sqrt(bend), step_);
  for (std::size_t j = 0; j < v.size(); ++j) add_scaled(axis(j), v[j], direction_);
  add_scaled(gradient_, dot(step_, gradient_), v);
  for (LinearConstraint& limit : linear_) add_scaled(limit.slopes, dot(step_, limit.slopes), v);
}

void QuasiNewton::choose_direction() {
  for (std::size_t i = 0; i < linear_.size(); ++i) linear_[i].value = residuals_[i] + margins_[i];
  QuadraticStep found = quadratic_step(gradient_, linear_, multipliers_);
  // Where the limits contradict one another, the multipliers are huge: right for this line search, and for nothing
  // later.
  if (!was_consistent_) std::fill(weights_.begin(), weights_.end(), 0);
  was_consistent_ = found.is_consistent;
  for (std::size_t i = 0; i < weights_.size(); ++i) {
    const double needed = 2 * std::abs(found.multipliers[i]);
    weights_[i] = std::max(needed, (weights_[i] + needed) / 2);
    multipliers_[i] = found.is_consistent ? found.multipliers[i] : 0;
  }
  earlier_gradient_ = lagrangian_gradient();
  step_ = std::move(found.step);

  direction_.assign(x_.size(), 0);
  for (std::size_t j = 0; j < step_.size(); ++j) add_scaled(direction_, step_[j], axis(j));
  double longest = 0;
  for (const double part : direction_) longest = std::max(longest, std::abs(part));
  phase_ = longest > 0 && std::isfinite(dot(direction_, direction_)) ? Phase::line : Phase::over;
  if (longest <= kLongestStep) return;
  scale(direction_, kLongestStep / longest);
  scale(step_, kLongestStep / longest);
}

double QuasiNewton::penalised(double cost, std::span<const double> residuals) const {
  for (std::size_t i = 0; i < residuals.size(); ++i) {
    cost += weights_[i] * (linear_[i].is_equality ? std::abs(residuals[i]) : std::max(residuals[i] + margins_[i], 0.0));
  }
  return cost;
}

void QuasiNewton::take_best_step(std::span<const Reading> readings) {
  const double before = penalised(cost_, residuals_);
  double least = before;
  std::optional<std::size_t> best;
  for (std::size_t k = 0; k < readings.size(); ++k) {
    const double value = penalised(readings[k].fitness.cost, readings[k].residuals);
    if (!is_usable(readings[k]) || !(value < least)) continue;
    least = value;
    best = k;
  }
  if (!best && has_fresh_axes_ && limits_.tolerance == 0 && shortenings_++ < kMostShortenings) {
    scale(step_, kShortening);
    return scale(direction_, kShortening);
  }
  shortenings_ = 0;
  const double promise = std::max(dot(step_, step_), before - least);
  const bool is_small = promise <= std::max(limits_.tolerance, epsilon_) * std::abs(cost_);
  small_steps_ = is_small && violation_ == 0 ? small_steps_ + 1 : 0;
  const bool is_stuck = !best && (has_fresh_axes_ || small_steps_ > 0);
  phase_ =
      is_stuck || small_steps_ == kSmallStepsToEnd || ++iteration_ == limits_.iterations ? Phase::over : Phase::stencil;
  if (!best) return reset_axes();
  has_fresh_axes_ = false;
  scale(step_, kLineSteps[*best]);
  scale(direction_, kLineSteps[*best]);
  add_scaled(x_, 1, direction_);
  stand_at(readings[*best]);
}

void QuasiNewton::serialize(const Serializer& serializer) {
  serializer.serialize("phase", phase_);
  serializer.serialize("iteration", iteration_);
  serializer.serialize("small_steps", small_steps_);
  serializer.serialize("shortenings", shortenings_);
  serializer.serialize("has_fresh_axes", has_fresh_axes_);
  serializer.serialize("was_consistent", was_consistent_);
  serializer.serialize("x", x_);
  serializer.serialize("cost", cost_);
  serializer.serialize("violation", violation_);
  serializer.serialize("residuals", residuals_);
  serializer.serialize("axes", axes_);
  serializer.serialize("direction", direction_);
  serializer.serialize("margins", margins_);
  serializer.serialize("step", step_);
  serializer.serialize("earlier_gradient", earlier_gradient_);
  serializer.serialize("multipliers", multipliers_);
  serializer.serialize("weights", weights_);
}

}  // namespace cardumen::solver
