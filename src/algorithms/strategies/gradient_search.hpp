#pragma once

#include "algorithms/strategies/strategy.hpp"
#include "compiler/trace/elementary/elementary.hpp"

namespace cardumen::algorithms {

/// A mean that follows a gradient which mirrored samples estimate. Nothing adapts its step size, so that falls over the
/// run, slowly at first.
class GradientSearch : public Strategy {
 public:
  static std::vector<Option> options(double learning_rate) {
    return {step_size_option("a tenth"),
            {"learning_rate", "the size of a move, as a share of the step size", learning_rate, 0, 100},
            {"decay", "the share of the first step size that is left at the end of the run", 1e-7, 1e-30, 1}};
  }

  GradientSearch(Search& search, const Settings& settings)
      : Strategy(search, settings, search.real, Noise::mirrored),
        learning_rate_(settings.in(search, "learning_rate")),
        decay_(parameter("decay", logarithm_of(settings.number("decay")))) {
    auto begin = [&](Value j, Value start, Value deviation) {
      mean_.put(j, start);
      first_steps_.put(j, deviation * search.box.half_width()[j]);
    };
    define(0.2, begin,
           [&](Value /*index*/, const Array& z) { return fma(first_steps_.all() * share_left(), z, mean_.all()); });
  }

  /// In step sizes, before the learning rate.
  void move(Value j, Value distance) const {
    const Value moved = fma(first_steps_[j] * share_left() * *learning_rate_, distance, mean_[j]);
    mean_.put(j, clamp(moved, (*search.box.lower)[j], (*search.box.upper)[j]));
  }

 private:
  [[nodiscard]] Value share_left() const {
    const Value progress = search.progress();
    return exp(*decay_ * progress * progress * progress);
  }

  Parameter learning_rate_;
  Parameter decay_;
  Vector mean_ = vector("mean", dimension);
  Vector first_steps_ = vector("first_steps", dimension);
};

}  // namespace cardumen::algorithms
