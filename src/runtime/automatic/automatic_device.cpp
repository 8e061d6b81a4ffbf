#include "runtime/automatic/automatic_device.hpp"

#include "runtime/automatic/moving_executable.hpp"
#include "runtime/cpu/cpu_device.hpp"

namespace cardumen::runtime {

AutomaticDevice::AutomaticDevice(const DeviceOptions& options, Rules rules)
    : Device({"auto", "the CPU, and a GPU once that is faster"}),
      cpu_(open_cpu(options)),
      rules_(std::move(rules)),
      warn_(options.warn),
      lazy_gpu_(std::make_shared<LazyGpu>(rules_.gpu, options, rules_.may_fork_later)) {}

std::unique_ptr<Executable> AutomaticDevice::load(std::shared_ptr<const ir::Module> module,
                                                  const Launches& generation) {
  if (lazy_gpu_->is_ruled_out()) return cpu_->load(std::move(module), generation);
  return std::make_unique<MovingExecutable>(module, generation, *this);
}

void AutomaticDevice::note(int generation, const std::string& to, const std::string& reason) {
  constexpr std::size_t kMostMoves = 1000;
  const std::lock_guard lock(mutex_);
  if (moves_.size() < kMostMoves) moves_.push_back({clock_.seconds(), generation, to, reason});
}

void AutomaticDevice::give_up_gpu(const std::string& warning) {
  const std::lock_guard lock(mutex_);
  if (lazy_gpu_->rule_out()) warn_(warning);
}

}  // namespace cardumen::runtime
