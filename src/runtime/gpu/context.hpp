#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "runtime/profile.hpp"

namespace cardumen::runtime {

/// The one context of a device, which lasts as long as the process, since making one takes a large part of a second.
/// It is never released: at exit the driver may be gone already.
template <class Context, class Key>
Context& context_of(Key device, Profile* profile) {
  static std::mutex mutex;
  static auto& all = *new std::map<Key, Context>();
  const std::lock_guard lock(mutex);
  const auto [entry, is_new] = all.try_emplace(device, device);
  if (is_new && profile != nullptr) ++profile->contexts;
  return entry->second;
}

/// The programs that a context has loaded lately, by their source, so that a repeated search loads nothing.
template <class Program>
class LoadedPrograms {
 public:
  std::shared_ptr<Program> find_or(const std::string& source, const auto& load) {
    constexpr std::size_t kMostPrograms = 32;
    const std::lock_guard lock(mutex_);
    for (auto entry = latest_first_.begin(); entry != latest_first_.end(); ++entry) {
      if (entry->first != source) continue;
      latest_first_.splice(latest_first_.begin(), latest_first_, entry);
      return entry->second;
    }
    latest_first_.emplace_front(source, load());
    if (latest_first_.size() > kMostPrograms) latest_first_.pop_back();
    return latest_first_.front().second;
  }

 private:
  std::mutex mutex_;
  std::list<std::pair<std::string, std::shared_ptr<Program>>> latest_first_;
};

}  // namespace cardumen::runtime
