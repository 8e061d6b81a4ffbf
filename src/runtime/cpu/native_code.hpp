#pragma once

#include <atomic>

#include "compiler/codegen/generate.hpp"
#include "runtime/cpu/compile_queue.hpp"
#include "support/shared_library.hpp"

namespace cardumen::runtime {

/// A module's machine code: from the cache at once, or from the compiler in a while.
class NativeCode {
 public:
  using Entry = void(void* const* buffers, std::byte* scratch, int first, int end, int generation, int argument,
                     int run);

  /// The target and the compiler must outlive any call of `prepare`.
  NativeCode(std::shared_ptr<const ir::Module> module, const codegen::Target& target, const Compiler& compiler,
             const std::string& key_text);
  NativeCode(const NativeCode&) = delete;
  NativeCode& operator=(const NativeCode&) = delete;
  ~NativeCode();

  /// Starts the compiler if that is needed, and loads the code if it has finished.
  void prepare(bool wait);

  [[nodiscard]] bool is_compiling() const { return order_ && !is_ready(); }
  [[nodiscard]] bool is_ready() const { return is_ready_.load(std::memory_order_acquire); }
  [[nodiscard]] bool was_cached() const { return is_ready() && !order_; }
  [[nodiscard]] Entry* entry(int stage) const { return entries_[static_cast<std::size_t>(stage)]; }
  [[nodiscard]] std::uint64_t scratch_bytes() const { return scratch_bytes_; }

  /// In this process, earlier runs included.
  double interpreted_seconds = 0;

 private:
  void load(const std::string& entry);

  std::shared_ptr<const ir::Module> module_;
  const codegen::Target& target_;
  const Compiler& compiler_;
  CacheEntry cache_;
  std::unique_ptr<CompileJob> order_;
  int file_ = -1;
  std::optional<SharedLibrary> library_;
  std::vector<Entry*> entries_;
  std::uint64_t scratch_bytes_ = 0;
  std::atomic<bool> is_ready_ = false;
};

}  // namespace cardumen::runtime
