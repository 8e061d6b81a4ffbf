#pragma once

#include "runtime/gpu/context.hpp"
#include "runtime/gpu/gpu_executable.hpp"
#include "runtime/opencl/library.hpp"
#include "support/scope_exit.hpp"

namespace cardumen::runtime::opencl {

using Program = std::remove_pointer_t<cl_program>;

struct Context {
  explicit Context(cl_device_id device);

  [[nodiscard]] std::shared_ptr<Program> build(const std::string& source, const std::string& flags) const;

  cl_device_id device;
  cl_context handle;
  LoadedPrograms<Program> programs;
};

class OpenClExecutable : public GpuExecutable {
 public:
  OpenClExecutable(std::shared_ptr<const ir::Module> module, GpuProgram gpu_program, const std::string& device,
                   std::shared_ptr<Profile> profile, const Context& context, std::shared_ptr<Program> code);

  void wait() override;
  std::span<std::byte> allocate_pinned(std::uint64_t bytes) override;
  void write(ir::BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) override;

 private:
  void launch(const KernelCall& call, int generation) override;
  void download(ir::BufferId buffer, std::uint64_t offset, std::span<std::byte> bytes) override;
  void zero(ir::BufferId buffer) override;
  auto create(const char* action, auto constructor, auto release, auto... arguments);

  cl_context context_;
  std::shared_ptr<Program> code_;
  CleanupStack cleanups_;
  cl_command_queue queue_ = nullptr;
  std::vector<cl_kernel> kernels_;
  std::vector<cl_mem> buffers_;
  int queued_ = 0;
  std::vector<std::pair<KernelCall, std::shared_ptr<std::remove_pointer_t<cl_event>>>> timed_calls_;  // since a wait
};

}  // namespace cardumen::runtime::opencl
