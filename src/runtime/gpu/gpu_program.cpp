#include "runtime/gpu/gpu_program.hpp"

#include <algorithm>

#include "compiler/codegen/cost.hpp"
#include "compiler/ir/passes.hpp"
#include "runtime/gpu/whole_generations.hpp"

namespace cardumen::runtime {
namespace {

constexpr int kTallestGrid = 65535;

/// Threads along a row of the grid have 32-bit numbers.
constexpr std::int64_t kLongestRow = 1 << 30;

/// For the scratch memory of a stage that does not say how many items it has.
constexpr int kGuessedItems = 1 << 14;

/// Watchdogs allow 2 s or more. A small card does this many double operations in half a second.
constexpr double kOperationsUnderWatchdog = 2e10;

/// Fewer threads would not end sooner.
constexpr double kFewestThreads = 4096;

}  // namespace

GpuProgram::GpuProgram(std::shared_ptr<const ir::Module> module, const Launches& generation,
                       const codegen::Target& target, const Limits& limits)
    : module_(std::move(module)) {
  add_stages(generation, target, limits);
  source_ = codegen::generate(*module_, target);
  plan_waves(limits);
}

void GpuProgram::add_stages(const Launches& generation, const codegen::Target& target, const Limits& limits) {
  std::shared_ptr<ir::Module> copy;
  auto own_copy = [&]() -> ir::Module& {
    if (!copy) module_ = copy = std::make_shared<ir::Module>(*module_);
    return *copy;
  };
  const bool takes_host_stages = limits.has_doubles && target.schedule != codegen::Schedule::lane;
  for (std::size_t stage = 0; takes_host_stages && stage < module_->stages.size(); ++stage) {
    const auto host = module_->stages[stage].host;
    if (!host || !host->trace_parallel_form) continue;
    ir::Module& module = own_copy();
    const auto first_buffer = static_cast<ir::BufferId>(module.buffers.size());
    const std::size_t first_stage = module.stages.size();
    parallel_forms_[static_cast<int>(stage)] = host->trace_parallel_form(module);
    module = ir::simplify(std::move(module));
    if (module.first_run) ir::replicate_additions(module, first_buffer, first_stage);
    check_lengths(module);
  }
  Launches launches;
  for (const Launch& launch : generation) {
    const Launches& own = parallel_forms_.contains(launch.stage) ? parallel_forms_[launch.stage] : Launches{launch};
    launches.insert(launches.end(), own.begin(), own.end());
  }
  if (!gains_by_fusing(*module_, launches, target)) return;
  add_whole_generations(own_copy(), launches);
  fused_ = generation;
}

void GpuProgram::plan_waves(const Limits& limits) {
  stages_.resize(module_->stages.size());
  for (std::size_t k = 0; k < source_.kernels.size(); ++k) {
    stages_[static_cast<std::size_t>(source_.kernels[k].stage)].kernels.push_back(k);
  }
  for (std::size_t k = 0; k < stages_.size(); ++k) {
    const ir::Program& stage = module_->stages[k];
    double items = 1e15;
    if (limits.has_watchdog) {
      int threads = 1;
      for (const std::size_t own : stages_[k].kernels) {
        threads = std::max(threads, source_.kernels[own].lanes * source_.kernels[own].parts);
      }
      items = std::min(items, std::max(kOperationsUnderWatchdog / codegen::CostModel(*module_, stage).work(),
                                       kFewestThreads / threads));
    }
    const std::uint64_t bytes = source_.scratch_bytes[k];
    if (bytes > 0) {
      const double all = 1.0 * (stage.items > 0 ? stage.items : kGuessedItems) * module_->runs;
      items = std::min({items, all, limits.scratch_bytes / static_cast<double>(bytes)});
    }
    stages_[k].items_at_once = static_cast<std::int64_t>(std::max(items, 1.0));
    scratch_bytes_ = std::max(scratch_bytes_, bytes * static_cast<std::uint64_t>(stages_[k].items_at_once));
  }
}

std::optional<int> GpuProgram::fused_stage(const Launches& launches) const {
  return launches == fused_ ? std::optional(static_cast<int>(stages_.size()) - 1) : std::nullopt;
}

bool GpuProgram::needs_host(int stage) const {
  return module_->stages[static_cast<std::size_t>(stage)].host && !parallel_forms_.contains(stage);
}

void GpuProgram::for_each_call(const Launch& launch, const std::function<void(const KernelCall&)>& call) const {
  if (const auto form = parallel_forms_.find(launch.stage); form != parallel_forms_.end()) {
    for (const Launch& each : form->second) for_each_call(each, call);
    return;
  }
  const auto number = static_cast<std::size_t>(launch.stage);
  const Stage& stage = stages_[number];
  std::int64_t most_items = stage.items_at_once;
  for (const std::size_t k : stage.kernels) most_items = std::min(most_items, kLongestRow / source_.kernels[k].lanes);
  for (int done = 0; done < launch.count;) {
    const int items = static_cast<int>(std::min<std::int64_t>(launch.count - done, most_items));
    const int rows = static_cast<int>(std::min<std::int64_t>(stage.items_at_once / items, kTallestGrid));
    for (int run = 0; run < module_->runs; run += rows) {
      for (const std::size_t k : stage.kernels) {
        const codegen::Kernel& kernel = source_.kernels[k];
        call({.kernel = k,
              .first = launch.first + done,
              .end = launch.first + done + items,
              .argument = launch.argument,
              .first_run = run,
              .scratch_per_item = static_cast<std::int64_t>(source_.scratch_bytes[number]),
              .blocks = {static_cast<std::size_t>((items * kernel.lanes - 1) / kernel.block + 1),
                         static_cast<std::size_t>(std::min(rows, module_->runs - run)),
                         static_cast<std::size_t>(kernel.parts)}});
      }
    }
    done += items;
  }
}

std::int64_t GpuProgram::threads_of(const KernelCall& call) const {
  return static_cast<std::int64_t>(call.blocks[0] * call.blocks[1] * call.blocks[2]) *
         source_.kernels[call.kernel].block;
}

}  // namespace cardumen::runtime
