#pragma once

#include "cardumen/array.hpp"
#include "cardumen/options.hpp"

namespace cardumen {

/// The same searches, with the loop left to the caller. Misuse throws std::invalid_argument, and harms nothing.
class CARDUMEN_API Optimizer {
 public:
  using Rows = std::vector<std::vector<double>>;

  explicit Optimizer(const Bounds& bounds, const Options& options = {});
  Optimizer(Optimizer&& other) noexcept;
  Optimizer& operator=(Optimizer&& other) noexcept;
  ~Optimizer();

  /// The next points. Under `auto`, and in a population that shrinks, their number varies.
  Rows ask();

  /// A value for each point, and for each a row of constraint values that must be at most 0.
  void tell(std::span<const double> values, const Rows& constraints = {});

  /// With several objectives, a row of values for each point.
  void tell_several(const Rows& values, const Rows& constraints = {});

  /// Whether the budget is spent, the target is reached or, with no budget, the search has converged.
  /// Only a spent budget forbids going on.
  bool done();

  /// The best so far.
  Result result();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cardumen
