#pragma once

#include "codegen/generate.hpp"
#include "device/device.hpp"
#include "device/opencl/library.hpp"
#include "support/cleanups.hpp"

namespace cardumen::device::opencl {

class OpenClExecutable : public Executable {
 public:
  OpenClExecutable(std::shared_ptr<const ir::Module> module, cl_device_id device, codegen::Source source,
                   const std::string& flags);

  void run(const Launches& launches, int first_generation, int generations) override;
  void wait() override;
  std::span<std::byte> allocate_pinned(std::uint64_t bytes) override;
  void write(ir::BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) override;
  void read(ir::BufferId buffer, std::uint64_t offset, std::span<std::byte> bytes) override;

 private:
  void zero(ir::BufferId buffer) override;
  auto create(const char* action, auto constructor, auto release, auto... arguments);

  codegen::Source source_;
  Cleanups cleanups_;
  cl_context context_ = nullptr;
  cl_command_queue queue_ = nullptr;
  std::vector<cl_kernel> kernels_;
  std::vector<cl_mem> buffers_;
  int queued_ = 0;
};

}  // namespace cardumen::device::opencl
