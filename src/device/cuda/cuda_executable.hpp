#pragma once

#include "codegen/generate.hpp"
#include "device/cuda/driver.hpp"
#include "device/device.hpp"
#include "support/cleanups.hpp"

namespace cardumen::device::cuda {

/// A GPU's primary context, which other libraries in the process share.
class PrimaryContext {
 public:
  explicit PrimaryContext(int device);
  PrimaryContext(const PrimaryContext&) = delete;
  PrimaryContext& operator=(const PrimaryContext&) = delete;
  ~PrimaryContext();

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

 private:
  int device_;
  Context context_ = nullptr;
};

class CudaExecutable : public Executable {
 public:
  CudaExecutable(std::shared_ptr<const ir::Module> module, std::shared_ptr<PrimaryContext> context,
                 codegen::Source source, const std::string& cubin, bool cached);

  void run(const Launches& launches, int first_generation, int generations) override;
  void wait() override;
  void write(ir::BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) override;
  void write_meanwhile(ir::BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) override;
  void read(ir::BufferId buffer, std::uint64_t offset, std::span<std::byte> bytes) override;
  [[nodiscard]] std::optional<SharedPlace> shared_place(ir::BufferId buffer) const override {
    return SharedPlace{buffers_[buffer], reinterpret_cast<std::uintptr_t>(stream_)};
  }
  void copy_within_device(ir::BufferId buffer, std::uint64_t address, std::uint64_t bytes) override;
  std::span<std::byte> allocate_pinned(std::uint64_t bytes) override;
  [[nodiscard]] std::optional<bool> was_cached() const override { return cached_; }

 private:
  void zero(ir::BufferId buffer) override;
  Address allocate(std::uint64_t bytes);
  template <class Release, class Handle>
  void own(const Release& release, Handle handle);
  void enqueue(const Launches& launches, Address base, int first_generation, int generations);
  Replay graph_of(const Launches& launches, int generations);

  std::shared_ptr<PrimaryContext> context_;
  codegen::Source source_;
  bool cached_;
  Cleanups cleanups_;
  Stream stream_ = nullptr;
  Stream side_stream_ = nullptr;
  std::vector<Function> functions_;
  std::vector<Address> buffers_;
  Address scratch_ = 0;
  Address zero_ = 0;              // what a plain launch adds to its generation
  Address graph_generation_ = 0;  // what a graph's launches add to theirs
  std::vector<std::pair<Launches, Replay>> graphs_;
};

}  // namespace cardumen::device::cuda
