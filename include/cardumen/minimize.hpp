#pragma once

#include <type_traits>

#include "cardumen/array.hpp"
#include "cardumen/options.hpp"

namespace cardumen {
namespace detail {

using TracedFunction = std::function<Array(const Array&)>;
using PlainObjective = std::function<double(std::span<const double>)>;
using PlainObjectives = std::function<std::vector<double>(std::span<const double>)>;
using PlainConstraints = std::function<std::vector<double>(std::span<const double>)>;

CARDUMEN_API Result minimize_traced(const TracedFunction& objective, const TracedFunction& constraints,
                                    const Bounds& bounds, const Options& options);
CARDUMEN_API Result minimize_plain(const PlainObjective& objective, const PlainConstraints& constraints,
                                   const Bounds& bounds, const Options& options);

CARDUMEN_API Result minimize_plain(const PlainObjectives& objectives, const PlainConstraints& constraints,
                                   const Bounds& bounds, const Options& options);

template <class Function>
concept Traceable = std::is_invocable_v<const Function&, Array>;

}  // namespace detail

/// A function that takes an Array, as a generic lambda does, is traced once and compiled. A function of
/// std::span<const double> is called for each candidate, from `threads` threads at once.
/// For several objectives, the one returns `Array{a, b}` and the other a std::vector<double>.
/// Throws std::invalid_argument for bad input, and std::runtime_error for a device that is missing or fails.
template <class Objective>
Result minimize(const Objective& objective, const Bounds& bounds, const Options& options = {}) {
  if constexpr (detail::Traceable<Objective>) {
    return detail::minimize_traced(objective, nullptr, bounds, options);
  } else {
    return detail::minimize_plain(objective, nullptr, bounds, options);
  }
}

/// `constraints` is of the same kind as the objective, and returns values that must be at most 0.
template <class Objective, class Constraints>
requires(detail::Traceable<Constraints> || std::is_invocable_v<const Constraints&, std::span<const double>>) Result
    minimize(const Objective& objective, const Constraints& constraints, const Bounds& bounds,
             const Options& options = {}) {
  if constexpr (detail::Traceable<Objective>) {
    return detail::minimize_traced(objective, constraints, bounds, options);
  } else {
    return detail::minimize_plain(objective, constraints, bounds, options);
  }
}

}  // namespace cardumen
