#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>

namespace cardumen::runtime {

/// Memory for a buffer, aligned for vectors, with a vector's worth of padding at each end.
class HostMemory {
 public:
  explicit HostMemory(std::uint64_t bytes);

  [[nodiscard]] std::byte* data() const { return block_.get() + kPadding; }

 private:
  static constexpr std::size_t kPadding = 128;

  std::unique_ptr<std::byte, void (*)(void*)> block_{nullptr, std::free};
};

/// What this process can still take, under its control group's limit too.
std::uint64_t free_host_bytes();

}  // namespace cardumen::runtime
