#pragma once

#include "runtime/cpu/host_memory.hpp"
#include "runtime/cpu/jit_manager.hpp"
#include "runtime/interpreter/interpreter.hpp"

namespace cardumen::runtime {

/// A module in host memory. It runs on the interpreter until its machine code is ready.
class HostExecutable : public Executable {
 public:
  HostExecutable(const std::shared_ptr<const ir::Module>& module, std::shared_ptr<JitManager> jit);

  void run(const Launches& launches, int first_generation, int generations) override;
  void wait() override {}
  void write(ir::BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) override;
  void read(ir::BufferId buffer, std::uint64_t offset, std::span<std::byte> bytes) override;
  [[nodiscard]] bool is_interpreted() const override { return !code_ || !code_->is_ready(); }
  [[nodiscard]] bool awaits_compiler() const override { return code_ && is_interpreted() && !jit_->has_failed(); }
  void finish_compiling() override;
  [[nodiscard]] std::optional<bool> was_cached() const override { return code_ && code_->was_cached(); }
  void limit_threads(int threads) override { most_threads_ = std::clamp(threads, 1, jit_->options.threads); }

  /// Interprets the first items of a launch in generation 0.
  std::vector<interpreter::Arithmetic> count_arithmetic(const Launch& launch);

 private:
  /// A launch for one run in one generation.
  struct Task {
    Launch launch;
    int generation;
    int run;
  };

  struct Worker {
    std::optional<HostMemory> scratch;
    std::map<int, interpreter::Interpreter> interpreters;
  };

  void zero(ir::BufferId buffer) override;
  [[nodiscard]] int threads() const { return std::min(most_threads_, jit_->free_threads()); }
  void run_generations(const Launches& launches, int first_generation, int generations);
  void share_runs(const std::vector<int>& runs, const Launches& launches, int first_generation, int generations);
  void profiled(const Launch& launch, int at_once, const auto& work);

  /// These two return how many threads they used.
  int interpret_in_slices(const Task& task);
  int share_items(const Task& task);
  void run_items(int member, const Task& task, int first, int end);
  void note_interpreted(double seconds);

  std::shared_ptr<JitManager> jit_;
  std::shared_ptr<NativeCode> code_;
  int most_threads_;
  std::vector<HostMemory> memory_;
  std::vector<void*> buffers_;
  std::map<int, interpreter::Routine> routines_;
  std::vector<double> seconds_per_item_;  // of each stage; 0 until measured
  std::vector<Worker> workers_;
  std::vector<std::string> kernel_names_;  // for a profile
};

}  // namespace cardumen::runtime
