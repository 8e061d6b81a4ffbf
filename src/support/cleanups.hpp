#pragma once

#include <functional>
#include <vector>

namespace cardumen {

/// Releases the handles of a C library, last first, also when a constructor throws halfway.
class Cleanups {
 public:
  Cleanups() = default;
  Cleanups(const Cleanups&) = delete;
  Cleanups& operator=(const Cleanups&) = delete;
  ~Cleanups() {
    for (; !steps_.empty(); steps_.pop_back()) steps_.back()();
  }

  void add(std::function<void()> step) { steps_.push_back(std::move(step)); }

 private:
  std::vector<std::function<void()>> steps_;
};

/// Takes one step when its scope ends, also by an exception.
template <class Step>
class AtExit {
 public:
  explicit AtExit(Step step) : step_(std::move(step)) {}
  AtExit(const AtExit&) = delete;
  AtExit& operator=(const AtExit&) = delete;
  ~AtExit() { step_(); }

 private:
  Step step_;
};

}  // namespace cardumen
