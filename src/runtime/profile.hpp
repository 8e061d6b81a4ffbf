#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

namespace cardumen::runtime {

/// Where a search's time went, counted where a driver or compiled code is called. Any thread may add to it.
class Profile {
 public:
  struct Kernel {
    std::string name;
    std::string device;
    std::int64_t launches = 0;
    std::int64_t threads = 0;  // of the largest launch
    double seconds = 0;
  };

  void add_launch(const std::string& name, const std::string& device, std::int64_t threads, double seconds);

  /// The longest first.
  [[nodiscard]] std::vector<Kernel> kernels() const;

  std::atomic<std::int64_t> blocking_copies = 0;
  std::atomic<std::int64_t> builds = 0;  // by a compiler, and so not from a cache of Cardumen's
  std::atomic<std::int64_t> contexts = 0;

 private:
  mutable std::mutex mutex_;
  std::vector<Kernel> kernels_;
};

}  // namespace cardumen::runtime
