#include "runtime/gpu/gpu_executable.hpp"

#include "runtime/gpu/whole_generations.hpp"

namespace cardumen::runtime {

void GpuExecutable::run(const Launches& launches, int first_generation, int generations) {
  forget_downloads();
  for (int generation = first_generation; generation - first_generation < generations; ++generation) {
    for (const Launch& each : launches) {
      if (program_.needs_host(each.stage)) {
        run_on_host(*module().stages[static_cast<std::size_t>(each.stage)].host, generation);
      } else {
        program_.for_each_call(each, [&](const KernelCall& call) { launch(call, generation); });
      }
    }
  }
}

void GpuExecutable::advance(const GenerationBatch& batch) {
  const std::optional<int> fused = program_.fused_stage(batch.launches);
  if (!fused) return run(batch.launches, batch.first_generation, batch.generations);
  for (int done = 0; done < batch.generations; done += kMostFusedGenerations) {
    run({{.stage = *fused, .count = 1, .argument = batch.generations - done}}, batch.first_generation + done, 1);
  }
}

/// A search reads its runs one by one, and a copy has the latency of some 100 kB.
void GpuExecutable::read(ir::BufferId buffer, std::uint64_t offset, std::span<std::byte> bytes) {
  constexpr double kMostBytesForARun = 32e3;
  constexpr double kMostBytes = 256e6;
  const std::uint64_t size = module().buffers[buffer].bytes();
  const auto [entry, is_first] = downloads_.try_emplace(buffer);
  if (is_first || static_cast<double>(size) > std::min(kMostBytesForARun * module().runs, kMostBytes)) {
    return download(buffer, offset, bytes);
  }
  if (entry->second.empty()) {
    std::vector<std::byte> whole(size);
    download(buffer, 0, whole);
    entry->second = std::move(whole);
  }
  std::ranges::copy(std::span(entry->second).subspan(offset, bytes.size()), bytes.begin());
}

void GpuExecutable::run_on_host(const ir::HostStage& stage, int generation) {
  std::map<ir::BufferId, std::vector<std::byte>> copies;
  std::vector<void*> memory(module().buffers.size());
  auto fetch = [&](ir::BufferId id) {
    std::vector<std::byte>& copy = copies[id] = std::vector<std::byte>(module().buffers[id].bytes());
    download(id, 0, copy);
    memory[id] = copy.data();
  };
  for (const ir::BufferId id : stage.buffers) fetch(id);
  if (module().first_run) fetch(*module().first_run);
  for (int run = 0; run < module().runs; ++run) stage.call(module(), memory.data(), generation, run);
  for (const ir::BufferId id : stage.buffers) write(id, 0, copies[id]);
}

void GpuExecutable::note_blocking_copy() const {
  if (profile_) ++profile_->blocking_copies;
}

void GpuExecutable::note_launch(const KernelCall& call, double seconds) const {
  profile_->add_launch(program_.source().kernels[call.kernel].name, device_, program_.threads_of(call), seconds);
}

}  // namespace cardumen::runtime
