#pragma once

#include "runtime/gpu/gpu_program.hpp"

namespace cardumen::runtime {

/// What CUDA's and OpenCL's executables share. Those add the calls of their drivers.
class GpuExecutable : public Executable {
 public:
  GpuExecutable(std::shared_ptr<const ir::Module> module, GpuProgram program, std::string device,
                std::shared_ptr<Profile> profile)
      : Executable(std::move(module)),
        program_(std::move(program)),
        device_(std::move(device)),
        profile_(std::move(profile)) {}

  void run(const Launches& launches, int first_generation, int generations) override;
  void advance(const GenerationBatch& batch) override;
  void read(ir::BufferId buffer, std::uint64_t offset, std::span<std::byte> bytes) final;

 protected:
  virtual void launch(const KernelCall& call, int generation) = 0;
  virtual void download(ir::BufferId buffer, std::uint64_t offset, std::span<std::byte> bytes) = 0;

  /// Whatever changes a buffer calls this.
  void forget_downloads() { downloads_.clear(); }

  [[nodiscard]] const GpuProgram& program() const { return program_; }
  [[nodiscard]] bool is_profiled() const { return profile_ != nullptr; }

  void note_blocking_copy() const;
  void note_launch(const KernelCall& call, double seconds) const;

 private:
  void run_on_host(const ir::HostStage& stage, int generation);

  GpuProgram program_;
  std::string device_;
  std::shared_ptr<Profile> profile_;

  /// The buffers that were read since the last change. One that was read twice is here whole.
  std::map<ir::BufferId, std::vector<std::byte>> downloads_;
};

}  // namespace cardumen::runtime
