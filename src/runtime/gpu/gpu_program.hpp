#pragma once

#include "compiler/codegen/generate.hpp"
#include "runtime/device.hpp"

namespace cardumen::runtime {

/// One call of a kernel. The runs are the rows of its grid, and an item's parts are its layers.
struct KernelCall {
  std::size_t kernel;
  int first;
  int end;
  int argument;
  int first_run;
  std::int64_t scratch_per_item;
  std::array<std::size_t, 3> blocks;
};

/// A module as CUDA and OpenCL run it: its source, and the kernel calls that each launch becomes.
class GpuProgram {
 public:
  struct Limits {
    double scratch_bytes = HUGE_VAL;
    bool has_doubles = true;
    bool has_watchdog = false;  // which ends a kernel after a few seconds, on a GPU that drives a display
  };

  GpuProgram(std::shared_ptr<const ir::Module> module, const Launches& generation, const codegen::Target& target,
             const Limits& limits);

  /// With the buffers and stages that only a GPU has, after the others.
  [[nodiscard]] const ir::Module& module() const { return *module_; }
  [[nodiscard]] const codegen::Source& source() const { return source_; }
  [[nodiscard]] std::uint64_t scratch_bytes() const { return scratch_bytes_; }

  /// The stage that makes many generations of these launches, if there is one.
  [[nodiscard]] std::optional<int> fused_stage(const Launches& launches) const;

  /// Whether the host must run a stage.
  [[nodiscard]] bool needs_host(int stage) const;

  /// A launch goes in waves where its items do not fit the scratch memory or the watchdog's time together.
  void for_each_call(const Launch& launch, const std::function<void(const KernelCall&)>& call) const;

  [[nodiscard]] std::int64_t threads_of(const KernelCall& call) const;

 private:
  struct Stage {
    std::vector<std::size_t> kernels;
    std::int64_t items_at_once;  // of all runs together
  };

  void add_stages(const Launches& generation, const codegen::Target& target, const Limits& limits);
  void plan_waves(const Limits& limits);

  std::shared_ptr<const ir::Module> module_;
  std::map<int, Launches> parallel_forms_;  // of host stages
  Launches fused_;
  codegen::Source source_;
  std::vector<Stage> stages_;
  std::uint64_t scratch_bytes_ = 0;
};

}  // namespace cardumen::runtime
