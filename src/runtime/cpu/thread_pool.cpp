#include "runtime/cpu/thread_pool.hpp"

#include <sched.h>

#include <utility>

#include "support/stopwatch.hpp"

namespace cardumen::runtime {
namespace {

/// A generation can be shorter than waking a thread, so an idle one looks out for this long before it sleeps.
constexpr double kSpinSeconds = 300e-6;

/// Returns whether `done` came true in time.
bool spin_until(const auto& done) {
  const Stopwatch spinning;
  while (!done()) {
    if (spinning.seconds() > kSpinSeconds) return false;
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
  return true;
}

}  // namespace

int available_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

DefaultFloatingPointMode::DefaultFloatingPointMode() {
  std::fegetenv(&saved_);
  std::fesetenv(FE_DFL_ENV);
}

DefaultFloatingPointMode::~DefaultFloatingPointMode() { std::fesetenv(&saved_); }

ThreadPool::ThreadPool(int size) : parts_(static_cast<std::size_t>(size)) {}

ThreadPool::~ThreadPool() {
  leaving_ = true;
  phase_ += 2;
  phase_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::share(int chunks, int members, const Job& job) {
  if (members == 1) {
    for (int chunk = 0; chunk < chunks; ++chunk) job(0, chunk);
    return;
  }
  while (std::ssize(threads_) + 1 < members) threads_.emplace_back(&ThreadPool::serve, this, std::ssize(threads_) + 1);
  job_ = &job;
  members_ = members;
  for (int member = 0; member < members; ++member) {
    Part& part = parts_[static_cast<std::size_t>(member)];
    part.next.store(chunks * member / members, std::memory_order_relaxed);
    part.end = chunks * (member + 1) / members;
  }
  ++phase_;
  phase_.notify_all();
  work(0);
  ++phase_;
  while (!spin_until([&] { return working_ == 0; })) std::this_thread::yield();
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadPool::serve(int member) {
  const DefaultFloatingPointMode mode;
  for (unsigned seen = 0; !leaving_;) {
    if (!spin_until([&] { return phase_ != seen || leaving_; })) phase_.wait(seen);
    seen = phase_;
    if (seen % 2 == 0) continue;
    // The job is read only after checking in, and only if it is still the open one.
    ++working_;
    if (phase_ == seen && member < members_) work(member);
    --working_;
  }
}

void ThreadPool::work(int member) {
  try {
    for (int offset = 0; offset < members_; ++offset) {
      Part& part = parts_[static_cast<std::size_t>((member + offset) % members_)];
      for (int chunk = part.next++; chunk < part.end; chunk = part.next++) (*job_)(member, chunk);
    }
  } catch (...) {
    const std::lock_guard lock(failure_mutex_);
    failure_ = std::current_exception();
  }
}

}  // namespace cardumen::runtime
