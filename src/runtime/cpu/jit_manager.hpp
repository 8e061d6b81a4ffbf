#pragma once

#include <algorithm>
#include <mutex>

#include "runtime/cpu/native_code.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "runtime/device.hpp"

namespace cardumen::runtime {

/// What the executables of one CPU device share: its threads, and the code that it has compiled or is compiling.
/// Modules that differ only in their sizes and settings have the same code. A device of one thread uses no thread pool,
/// and so may be used from several threads at once.
class JitManager {
 public:
  /// With no target, nothing is ever compiled.
  JitManager(std::optional<codegen::Target> target, DeviceOptions options)
      : options(std::move(options)), pool(this->options.threads), target_(std::move(target)) {}

  /// Null if the module can only be interpreted.
  std::shared_ptr<NativeCode> code_for(const std::shared_ptr<const ir::Module>& module);

  /// Looks after the compilers, now and then. The code that has been interpreted longest is compiled first, once that
  /// is worth while.
  void note_work(NativeCode& code, double seconds);

  [[nodiscard]] bool has_failed() const { return has_failed_; }
  [[nodiscard]] bool is_compiling() const { return compilers_ > 0; }

  /// Those that a compiler at work leaves free. A thread that had to share its core would hold up all the others.
  [[nodiscard]] int free_threads() const {
    return compilers_ == 0 ? options.threads : std::clamp(cores_ - compilers_.load(), 1, options.threads);
  }

  void finish(NativeCode& code);

  [[nodiscard]] int vector_lanes() const { return target_ ? target_->width : 1; }

  const DeviceOptions options;
  ThreadPool pool;

 private:
  struct Entry {
    std::string key_text;
    std::shared_ptr<NativeCode> code;
  };

  void prepare(NativeCode& code, bool wait);
  void poll_compilers();
  void try_compiling(const std::function<void()>& step);

  std::optional<codegen::Target> target_;
  std::optional<Compiler> compiler_;
  std::vector<Entry> entries_;
  double unchecked_seconds_ = 1;  // so that even the shortest run checks once
  int cores_ = available_cores();
  std::atomic<int> compilers_ = 0;
  std::mutex mutex_;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace cardumen::runtime
