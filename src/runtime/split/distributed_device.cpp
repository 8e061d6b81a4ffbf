#include "runtime/split/distributed_device.hpp"

#include "compiler/ir/passes.hpp"

namespace cardumen::runtime {
namespace {

/// A launch is expensive if it has so many operations, and so many for each byte of state, which is searched for
/// changes.
constexpr double kDearOperations = 4e6;
constexpr double kDearOperationsPerByte = 100;

/// Each rank has some of the runs, and gives the others what they read of those.
class DistributedRuns : public Executable {
 public:
  DistributedRuns(const std::shared_ptr<const ir::Module>& module, const Launches& generation, Device& device,
                  const Communicator& ranks)
      : Executable(module), ranks_(ranks), first_(first_run_of(ranks.place.rank)) {
    const int count = first_run_of(ranks.place.rank + 1) - first_;
    if (count > 0) own_ = device.load(std::make_shared<ir::Module>(ir::some_runs(*module, first_, count)), generation);
  }

  void advance(const GenerationBatch& batch) override {
    if (!own_) return;
    for (int run = 0; run < own_->module().runs; ++run) {
      if (is_retired(first_ + run)) own_->retire(run);
    }
    own_->advance(batch);
  }

  void run(const Launches& launches, int first_generation, int generations) override {
    if (own_) own_->run(launches, first_generation, generations);
  }

  void wait() override {
    if (own_) own_->wait();
  }

  void write(ir::BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) override {
    for_each_share(buffer, offset, bytes, [&](int rank, std::uint64_t own_offset, std::span<const std::byte> share) {
      if (rank == ranks_.place.rank) own_->write(buffer, own_offset, share);
    });
  }

  void read(ir::BufferId buffer, std::uint64_t offset, std::span<std::byte> bytes) override {
    for_each_share(buffer, offset, bytes, [&](int rank, std::uint64_t own_offset, std::span<std::byte> share) {
      if (rank == ranks_.place.rank) own_->read(buffer, own_offset, share);
      ranks_.broadcast(share, rank);
    });
  }

 private:
  [[nodiscard]] int first_run_of(int rank) const { return ranks_.first_of(module().runs, rank); }

  void for_each_share(ir::BufferId buffer, std::uint64_t offset, auto bytes, const auto& visit) const {
    const std::uint64_t size = ir::size_of(module().buffers[buffer].type);
    for (int rank = 0; rank < ranks_.place.count; ++rank) {
      const std::uint64_t start = size * module().start_of(buffer, first_run_of(rank));
      const std::uint64_t from = std::max(start, offset);
      const std::uint64_t to =
          std::min(size * module().start_of(buffer, first_run_of(rank + 1)), offset + bytes.size());
      if (from < to) visit(rank, from - start, bytes.subspan(from - offset, to - from));
    }
  }

  const Communicator& ranks_;
  int first_;
  std::unique_ptr<Executable> own_;
};

/// Each rank has the whole state. The items of a launch write to different places, so the ranks can each take some, and
/// then trade the words that they have changed.
class DistributedItems : public Executable {
 public:
  DistributedItems(const std::shared_ptr<const ir::Module>& module, Device& device, const Communicator& ranks)
      : Executable(module), ranks_(ranks), own_(device.load(module, {})) {
    for (const ir::Program& stage : module->stages) operations_.push_back(ir::count_operations(*module, stage));
  }

  void advance(const GenerationBatch& batch) override {
    if (std::none_of(batch.launches.begin(), batch.launches.end(),
                     [&](const Launch& launch) { return is_dear(launch); })) {
      return own_->advance(batch);
    }
    for (int done = 0; done < batch.generations; ++done) {
      for (const Launch& launch : batch.launches) {
        if (is_dear(launch)) {
          share({{launch}, batch.first_generation + done, 1, batch.generations_left - done, batch.may_end_sooner});
        } else {
          own_->run({launch}, batch.first_generation + done, 1);
        }
      }
    }
  }

  void run(const Launches& launches, int first_generation, int generations) override {
    own_->run(launches, first_generation, generations);
  }
  void wait() override { own_->wait(); }
  void write(ir::BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) override {
    own_->write(buffer, offset, bytes);
  }
  void read(ir::BufferId buffer, std::uint64_t offset, std::span<std::byte> bytes) override {
    own_->read(buffer, offset, bytes);
  }

 private:
  using Words = std::vector<std::uint32_t>;

  [[nodiscard]] bool is_dear(const Launch& launch) const {
    const double operations = operations_[static_cast<std::size_t>(launch.stage)] * launch.count;
    return launch.count > 1 &&
           operations > std::max(kDearOperations, kDearOperationsPerByte * module().bytes_in(ir::Space::state));
  }

  Words words_of(ir::BufferId buffer) {
    Words words(module().buffers[buffer].bytes() / sizeof(std::uint32_t));
    own_->read(buffer, 0, std::as_writable_bytes(std::span(words)));
    return words;
  }

  void share(GenerationBatch batch) {
    Launch& launch = batch.launches[0];
    const ir::Program& stage = module().stages[static_cast<std::size_t>(launch.stage)];
    std::map<ir::BufferId, Words> state;
    stage.walk(stage.root, [&](ir::Id id) {
      const auto buffer = static_cast<ir::BufferId>(stage[id].literal);
      if (ir::writes_memory(stage[id].op) && is_resident(module().buffers[buffer]) && !state.contains(buffer)) {
        state[buffer] = words_of(buffer);
      }
    });
    const int first = ranks_.first_of(launch.count, ranks_.place.rank);
    launch.count = ranks_.first_of(launch.count, ranks_.place.rank + 1) - first;
    launch.first += first;
    if (launch.count > 0) own_->advance(batch);

    Words changes;  // buffer, place and word
    for (const auto& [buffer, before] : state) {
      const Words after = words_of(buffer);
      for (std::uint32_t k = 0; k < after.size(); ++k) {
        if (after[k] != before[k]) changes.insert(changes.end(), {buffer, k, after[k]});
      }
    }
    for (const std::string& bytes :
         ranks_.gathered({reinterpret_cast<const char*>(changes.data()), changes.size() * sizeof(changes[0])})) {
      Words theirs(bytes.size() / sizeof(std::uint32_t));
      bytes.copy(reinterpret_cast<char*>(theirs.data()), bytes.size());
      for (std::size_t k = 0; k < theirs.size(); k += 3) state[theirs[k]][theirs[k + 1]] = theirs[k + 2];
    }
    for (const auto& [buffer, words] : state) own_->write(buffer, 0, std::as_bytes(std::span(words)));
  }

  const Communicator& ranks_;
  std::unique_ptr<Executable> own_;
  std::vector<double> operations_;  // of an item of each stage
};

}  // namespace

std::unique_ptr<Executable> DistributedDevice::load(std::shared_ptr<const ir::Module> module,
                                                    const Launches& generation) {
  if (module->runs > 1) return std::make_unique<DistributedRuns>(module, generation, own_, ranks_);
  return std::make_unique<DistributedItems>(module, own_, ranks_);
}

}  // namespace cardumen::runtime
