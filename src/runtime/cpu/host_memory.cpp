#include "runtime/cpu/host_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <string>

#include "support/error.hpp"
#include "support/messages.hpp"

namespace cardumen::runtime {

HostMemory::HostMemory(std::uint64_t bytes) {
  constexpr std::uint64_t kHugePage = 2U << 20U;
  const std::uint64_t alignment = bytes >= kHugePage ? kHugePage : kPadding;
  const std::uint64_t total = (bytes + 2 * kPadding + alignment - 1) / alignment * alignment;
  block_.reset(static_cast<std::byte*>(std::aligned_alloc(alignment, total)));
  if (!block_) throw DeviceError("out of memory for an array of {}", byte_size(static_cast<double>(bytes)));
  // Donors are read from random rows, which would miss the TLB on small pages.
  if (alignment == kHugePage) madvise(block_.get(), total, MADV_HUGEPAGE);
  std::memset(block_.get(), 0, kPadding);
  std::memset(data() + bytes, 0, kPadding);
}

std::uint64_t free_host_bytes() {
  auto bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  std::ifstream report("/proc/meminfo");
  for (std::string word; report >> word;) {
    if (std::uint64_t kibibytes = 0; word == "MemAvailable:" && report >> kibibytes) {
      bytes = kibibytes * 1024;
      break;
    }
  }
  if (std::uint64_t limit = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> limit) bytes = std::min(bytes, limit);
  return bytes;
}

}  // namespace cardumen::runtime
