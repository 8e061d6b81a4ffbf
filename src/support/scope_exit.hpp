#pragma once

#include <functional>
#include <vector>

namespace cardumen {

/// Releases the handles of a C library, last first, also when a constructor throws halfway.
class CleanupStack {
 public:
  CleanupStack() = default;
  CleanupStack(const CleanupStack&) = delete;
  CleanupStack& operator=(const CleanupStack&) = delete;
  ~CleanupStack() {
    for (; !steps_.empty(); steps_.pop_back()) steps_.back()();
  }

  void add(std::function<void()> step) { steps_.push_back(std::move(step)); }

 private:
  std::vector<std::function<void()>> steps_;
};

/// Takes one step when its scope ends, also by an exception.
template <class Step>
class ScopeExit {
 public:
  explicit ScopeExit(Step step) : step_(std::move(step)) {}
  ScopeExit(const ScopeExit&) = delete;
  ScopeExit& operator=(const ScopeExit&) = delete;
  ~ScopeExit() { step_(); }

 private:
  Step step_;
};

}  // namespace cardumen
