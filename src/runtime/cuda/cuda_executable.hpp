#pragma once

#include "runtime/cuda/driver.hpp"
#include "runtime/gpu/context.hpp"
#include "runtime/gpu/gpu_executable.hpp"
#include "support/scope_exit.hpp"

namespace cardumen::runtime::cuda {

/// A GPU's primary context, which other libraries in the process share.
class PrimaryContext {
 public:
  explicit PrimaryContext(int device) { driver().retain_context(&context_, device); }

  /// Makes the context current on this thread, and then puts back the one before.
  class Use {
   public:
    explicit Use(const PrimaryContext& context);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use();

   private:
    bool pushed_;
  };

  /// `image` is a cubin or PTX.
  [[nodiscard]] std::shared_ptr<OpaqueModule> load(const std::string& image) const;

  LoadedPrograms<OpaqueModule> modules;

 private:
  Context context_ = nullptr;
};

class CudaExecutable : public GpuExecutable {
 public:
  struct Code {
    std::shared_ptr<OpaqueModule> module;
    bool was_cached;
  };

  CudaExecutable(std::shared_ptr<const ir::Module> module, GpuProgram gpu_program, const std::string& device,
                 std::shared_ptr<Profile> profile, const PrimaryContext& context, Code code);

  void run(const Launches& launches, int first_generation, int generations) override;
  void wait() override;
  void write(ir::BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) override;
  void write_meanwhile(ir::BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) override;
  [[nodiscard]] std::optional<SharedPlace> shared_place(ir::BufferId buffer) const override {
    return SharedPlace{buffers_[buffer], reinterpret_cast<std::uintptr_t>(stream_)};
  }
  void copy_within_device(ir::BufferId buffer, std::uint64_t address, std::uint64_t bytes) override;
  std::span<std::byte> allocate_pinned(std::uint64_t bytes) override;
  [[nodiscard]] std::optional<bool> was_cached() const override { return code_.was_cached; }

 private:
  void launch(const KernelCall& call, int generation) override;
  void download(ir::BufferId buffer, std::uint64_t offset, std::span<std::byte> bytes) override;
  void zero(ir::BufferId buffer) override;
  Address allocate(std::uint64_t bytes);
  template <class Release, class Handle>
  void own(const Release& release, Handle handle);
  Replay graph_of(const Launches& launches, int generations);
  void record_event(std::size_t number);

  const PrimaryContext& context_;
  Code code_;
  CleanupStack cleanups_;
  Stream stream_ = nullptr;
  Stream side_stream_ = nullptr;
  std::vector<Function> functions_;
  std::vector<Address> buffers_;
  Address scratch_ = 0;
  Address zero_ = 0;              // what a plain launch adds to its generation
  Address graph_generation_ = 0;  // what a graph's launches add to theirs
  bool is_capturing_ = false;
  std::vector<std::pair<Launches, Replay>> graphs_;
  std::vector<KernelCall> timed_calls_;  // since the last wait; each has two events
  std::vector<Event> events_;
};

}  // namespace cardumen::runtime::cuda
