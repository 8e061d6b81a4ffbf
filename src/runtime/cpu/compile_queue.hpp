#pragma once

#include <memory>

#include "runtime/cpu/compiler.hpp"
#include "runtime/kernel_cache.hpp"

namespace cardumen::runtime {

/// A compiler at work on one entry of the kernel cache.
class CompileJob {
 public:
  CompileJob(const Compiler& compiler, const std::string& source, std::uint64_t scratch_bytes, CacheEntry entry)
      : compilation_(compiler, source), scratch_bytes_(scratch_bytes), entry_(std::move(entry)) {}

  /// The entry, once it is written: the bytes of scratch memory that a thread needs, a line feed, and the library.
  /// Throws DeviceError if the compiler fails.
  std::optional<std::string> collect(bool wait);

 private:
  Compilation compilation_;
  std::uint64_t scratch_bytes_;
  CacheEntry entry_;
};

/// What the runs of one process leave undone. Many searches are over sooner than a compiler is, so a program that
/// repeats one would otherwise never get its machine code. Compilers that are still at work at exit are stopped.
struct CompileQueue {
  /// Of one module.
  struct PendingModule {
    double interpreted_seconds = 0;
    std::unique_ptr<CompileJob> job{};
  };

  static void leave(const std::string& key, PendingModule pending);
  static PendingModule take(const std::string& key);

  /// Collects what has been compiled, and returns how many compilers are still at work.
  static int poll();

  /// What would happen at exit.
  static void close();
};

}  // namespace cardumen::runtime
