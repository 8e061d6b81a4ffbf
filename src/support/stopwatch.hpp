#pragma once

#include <chrono>

namespace cardumen {

class Stopwatch {
 public:
  Stopwatch() = default;
  explicit Stopwatch(double seconds_before) : before_(seconds_before) {}

  [[nodiscard]] double seconds() const {
    return before_ + std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  double before_ = 0;
  Clock::time_point start_ = Clock::now();
};

}  // namespace cardumen
