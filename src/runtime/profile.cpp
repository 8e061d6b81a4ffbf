#include "runtime/profile.hpp"

#include <algorithm>

namespace cardumen::runtime {

void Profile::add_launch(const std::string& name, const std::string& device, std::int64_t threads, double seconds) {
  const std::lock_guard lock(mutex_);
  auto kernel =
      std::ranges::find_if(kernels_, [&](const Kernel& each) { return each.name == name && each.device == device; });
  if (kernel == kernels_.end()) kernel = kernels_.insert(kernel, {name, device});
  ++kernel->launches;
  kernel->threads = std::max(kernel->threads, threads);
  kernel->seconds += seconds;
}

std::vector<Profile::Kernel> Profile::kernels() const {
  const std::lock_guard lock(mutex_);
  std::vector<Kernel> sorted = kernels_;
  std::ranges::stable_sort(sorted, std::greater(), &Kernel::seconds);
  return sorted;
}

}  // namespace cardumen::runtime
