#include "runtime/cpu/compile_queue.hpp"

#include <pthread.h>

#include <map>
#include <mutex>

#include "support/error.hpp"

namespace cardumen::runtime {
namespace {

constexpr std::size_t kMostPendingModules = 256;
constexpr int kMostOrders = 2;

struct PendingModules {
  PendingModules() {
    pthread_atfork([] { pending_modules().mutex.lock(); }, [] { pending_modules().mutex.unlock(); },
                   [] { pending_modules().mutex.unlock(); });
  }
  PendingModules(const PendingModules&) = delete;
  PendingModules& operator=(const PendingModules&) = delete;
  ~PendingModules() { collect(); }

  static PendingModules& pending_modules() {
    static PendingModules instance;
    return instance;
  }

  int collect() {
    int at_work = 0;
    for (auto& [key, pending] : by_key) {
      try {
        if (pending.job && !pending.job->collect(false)) {
          ++at_work;
          continue;
        }
      } catch (const DeviceError&) {
        // The next run that wants this code meets the failure itself, and reports it.
      }
      pending.job.reset();
    }
    return at_work;
  }

  std::mutex mutex;
  std::map<std::string, CompileQueue::PendingModule> by_key;
};

}  // namespace

std::optional<std::string> CompileJob::collect(bool wait) {
  const std::optional<std::string> library = compilation_.library(wait);
  if (!library) return std::nullopt;
  const std::string bytes = fmt::format("{}\n", scratch_bytes_) + *library;
  entry_.write(bytes);
  return bytes;
}

void CompileQueue::leave(const std::string& key, PendingModule pending) {
  PendingModules& all = PendingModules::pending_modules();
  const std::lock_guard lock(all.mutex);
  if (pending.job && all.collect() >= kMostOrders) pending.job.reset();
  if (all.by_key.size() >= kMostPendingModules) {
    std::erase_if(all.by_key, [](const auto& entry) { return !entry.second.job; });
  }
  all.by_key.emplace(key, std::move(pending));
}

CompileQueue::PendingModule CompileQueue::take(const std::string& key) {
  PendingModules& all = PendingModules::pending_modules();
  const std::lock_guard lock(all.mutex);
  all.collect();
  auto entry = all.by_key.extract(key);
  return entry ? std::move(entry.mapped()) : PendingModule{};
}

void CompileQueue::close() {
  PendingModules& all = PendingModules::pending_modules();
  const std::lock_guard lock(all.mutex);
  all.collect();
  all.by_key.clear();
}

int CompileQueue::poll() {
  PendingModules& all = PendingModules::pending_modules();
  const std::lock_guard lock(all.mutex);
  return all.collect();
}

}  // namespace cardumen::runtime
