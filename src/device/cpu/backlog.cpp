#include "device/cpu/backlog.hpp"

#include <pthread.h>

#include <map>
#include <mutex>

#include "support/error.hpp"

namespace cardumen::device {
namespace {

constexpr std::size_t kMostDebts = 256;
constexpr int kMostOrders = 2;

struct Debts {
  Debts() {
    pthread_atfork([] { debts().mutex.lock(); }, [] { debts().mutex.unlock(); }, [] { debts().mutex.unlock(); });
  }
  Debts(const Debts&) = delete;
  Debts& operator=(const Debts&) = delete;
  ~Debts() { collect(); }

  static Debts& debts() {
    static Debts instance;
    return instance;
  }

  int collect() {
    int at_work = 0;
    for (auto& [key, debt] : by_key) {
      try {
        if (debt.order && !debt.order->collect(false)) {
          ++at_work;
          continue;
        }
      } catch (const DeviceError&) {
        // The next run that wants this code meets the failure itself, and reports it.
      }
      debt.order.reset();
    }
    return at_work;
  }

  std::mutex mutex;
  std::map<std::string, Backlog::Debt> by_key;
};

}  // namespace

std::optional<std::string> Order::collect(bool wait) {
  const std::optional<std::string> library = compilation_.library(wait);
  if (!library) return std::nullopt;
  const std::string bytes = fmt::format("{}\n", scratch_bytes_) + *library;
  entry_.write(bytes);
  return bytes;
}

void Backlog::leave(const std::string& key, Debt debt) {
  Debts& all = Debts::debts();
  const std::lock_guard lock(all.mutex);
  if (debt.order && all.collect() >= kMostOrders) debt.order.reset();
  if (all.by_key.size() >= kMostDebts) std::erase_if(all.by_key, [](const auto& entry) { return !entry.second.order; });
  all.by_key.emplace(key, std::move(debt));
}

Backlog::Debt Backlog::take(const std::string& key) {
  Debts& all = Debts::debts();
  const std::lock_guard lock(all.mutex);
  all.collect();
  auto entry = all.by_key.extract(key);
  return entry ? std::move(entry.mapped()) : Debt{};
}

void Backlog::close() {
  Debts& all = Debts::debts();
  const std::lock_guard lock(all.mutex);
  all.collect();
  all.by_key.clear();
}

int Backlog::tend() {
  Debts& all = Debts::debts();
  const std::lock_guard lock(all.mutex);
  return all.collect();
}

}  // namespace cardumen::device
