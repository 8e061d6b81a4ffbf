#pragma once

#include <atomic>
#include <cfenv>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace cardumen::runtime {

/// The cores that this process may use.
int available_cores();

/// Round to nearest with subnormals kept, whatever another library has set on this thread.
class DefaultFloatingPointMode {
 public:
  DefaultFloatingPointMode();
  DefaultFloatingPointMode(const DefaultFloatingPointMode&) = delete;
  DefaultFloatingPointMode& operator=(const DefaultFloatingPointMode&) = delete;
  ~DefaultFloatingPointMode();

 private:
  std::fenv_t saved_{};
};

/// Threads that share out the chunks of a job. The caller is member 0, and never waits for a thread to
/// wake: it takes over the chunks of any that is late. A thread pool belongs to one run, so none outlives it into a
/// `fork`.
class ThreadPool {
 public:
  using Job = std::function<void(int member, int chunk)>;

  explicit ThreadPool(int size);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  /// Returns when all chunks are done. Each member starts on the same part of every job, which its cache still holds.
  /// A job for one member touches nothing of the thread pool's.
  void share(int chunks, int members, const Job& job);

 private:
  struct alignas(64) Part {
    std::atomic<int> next;
    int end;
  };

  void serve(int member);
  void work(int member);

  std::vector<Part> parts_;
  std::vector<std::thread> threads_;
  const Job* job_ = nullptr;
  int members_ = 0;
  std::mutex failure_mutex_;
  std::exception_ptr failure_;
  std::atomic<bool> leaving_ = false;
  alignas(64) std::atomic<unsigned> phase_ = 0;  // odd while a job is open
  alignas(64) std::atomic<int> working_ = 0;
};

}  // namespace cardumen::runtime
