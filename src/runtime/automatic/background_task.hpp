#pragma once

#include <functional>
#include <future>

namespace cardumen::runtime {

/// Work on another thread that cannot be cut short, such as a driver's start. Nobody need wait for it: one that is
/// dropped goes on until the thread that dropped it ends, which at exit is before any library is torn down.
class BackgroundTask {
 public:
  explicit BackgroundTask(const std::function<void()>& work) : done_(std::async(std::launch::async, work)) {}
  BackgroundTask(const BackgroundTask&) = delete;
  BackgroundTask& operator=(const BackgroundTask&) = delete;
  ~BackgroundTask();

  /// True at most once. Throws what the work threw.
  bool has_finished(bool wait);

  /// Whether this thread has dropped one that is still at work.
  static bool is_any_left();

 private:
  std::future<void> done_;
};

}  // namespace cardumen::runtime
