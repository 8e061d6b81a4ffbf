#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>

#include "cardumen/array.hpp"

namespace cardumen {
namespace detail {

CARDUMEN_API Array loop(int count, const Array& state, const std::function<Array(const Array&, const Array&)>& step);
CARDUMEN_API Array draw(std::uint64_t seed, const Array& index, bool is_normal);
CARDUMEN_API double draw(std::uint64_t seed, int index, bool is_normal);

}  // namespace detail

/// Steps a state `count` times, as a loop that stays a loop in the kernel. `step` takes the state, or the index and the
/// state, and returns a state of the same shape: one number, or several as `Array{a, b}`.
template <class Step>
Array loop(int count, const Array& state, const Step& step) {
  return detail::loop(count, state, [&](const Array& index, const Array& now) -> Array {
    if constexpr (std::is_invocable_v<const Step&, Array, Array>) {
      return step(index, now);
    } else {
      return step(now);
    }
  });
}

struct OdeOptions {
  double rtol = 1e-8;
  std::vector<double> atol{};  ///< One for all states, or one for each. With none, it follows each state's own size.
  double max_step = HUGE_VAL;
  std::optional<int> max_steps{};
};

using Rates = std::function<Array(const Array& y, const Array& t)>;

/// Integrates dy/dt = rates(y, t) with error control, by a stiff method for the candidates that need one. The result
/// has a row of the state for each time, which is NaN from where the integration failed.
CARDUMEN_API Array odeint(const Rates& rates, const Array& initial, const Array& times, const OdeOptions& options = {});

/// The same with `steps` classical Runge-Kutta steps from each time to the next. The function is then traced a second
/// time, to check the answer against error control.
CARDUMEN_API Array odeint(const Rates& rates, const Array& initial, const Array& times, int steps);

/// Random numbers that depend on the seed and a whole index alone, so that every candidate meets the same ones.
/// A plain index gives the same number as a traced one in double precision.
struct Random {
  std::uint64_t seed;

  /// In (0, 1).
  [[nodiscard]] auto uniform(const auto& index) const { return detail::draw(seed, index, false); }
  [[nodiscard]] auto normal(const auto& index) const { return detail::draw(seed, index, true); }
};

inline Random random(std::uint64_t seed) { return {seed}; }

}  // namespace cardumen
