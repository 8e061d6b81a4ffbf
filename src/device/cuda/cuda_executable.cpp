#include "device/cuda/cuda_executable.hpp"

#include "device/waves.hpp"

namespace cardumen::device::cuda {
namespace {

/// Enough that starting a graph costs little beside its kernels.
constexpr int kLaunchesPerGraph = 32;

}  // namespace

PrimaryContext::PrimaryContext(int device) : device_(device) { driver().retain_context(&context_, device); }

PrimaryContext::~PrimaryContext() { driver().release_context.unchecked(device_); }

// A failure here shows in the next checked call. Throwing would not do in a destructor.
PrimaryContext::Use::Use(const PrimaryContext& context)
    : pushed_(driver().push_context.unchecked(context.context_) == 0) {}

PrimaryContext::Use::~Use() {
  Context popped = nullptr;
  if (pushed_) driver().pop_context.unchecked(&popped);
}

template <class Release, class Handle>
void CudaExecutable::own(const Release& release, Handle handle) {
  cleanups_.add([context = context_, stream = stream_, release, handle] {
    const PrimaryContext::Use use(*context);
    driver().synchronize.unchecked(stream);
    release.unchecked(handle);
  });
}

CudaExecutable::CudaExecutable(std::shared_ptr<const ir::Module> module, std::shared_ptr<PrimaryContext> context,
                               codegen::Source source, const std::string& cubin, bool cached)
    : Executable(std::move(module)), context_(std::move(context)), source_(std::move(source)), cached_(cached) {
  const PrimaryContext::Use use(*context_);
  driver().create_stream(&stream_, kStreamNonBlocking);
  own(driver().destroy_stream, stream_);
  Module code = nullptr;
  driver().load_module(&code, cubin.data());
  own(driver().unload_module, code);
  for (const codegen::Kernel& kernel : source_.kernels) {
    driver().function(&functions_.emplace_back(), code, kernel.name.c_str());
  }

  for (const ir::Buffer& buffer : this->module().buffers) {
    buffers_.push_back(is_resident(buffer) ? allocate(buffer.bytes()) : 0);
  }
  scratch_ = allocate(scratch_bytes(source_));
  zero_ = allocate(2 * sizeof(int));
  graph_generation_ = zero_ + sizeof(int);
  driver().fill_words(zero_, 0U, 2U, stream_);
  fill_buffers();
}

Address CudaExecutable::allocate(std::uint64_t bytes) {
  if (bytes == 0) return 0;
  Address address = 0;
  driver().allocate(&address, bytes);
  own(driver().free, address);
  return address;
}

std::span<std::byte> CudaExecutable::allocate_pinned(std::uint64_t bytes) {
  const PrimaryContext::Use use(*context_);
  void* start = nullptr;
  driver().allocate_pinned(&start, bytes);
  own(driver().free_pinned, start);
  return {static_cast<std::byte*>(start), bytes};
}

void CudaExecutable::run(const Launches& launches, int first_generation, int generations) {
  const PrimaryContext::Use use(*context_);
  const int per_graph = std::max(2, kLaunchesPerGraph / std::max(1, static_cast<int>(launches.size())));
  for (; generations >= per_graph; generations -= per_graph, first_generation += per_graph) {
    Replay graph = graph_of(launches, per_graph);
    driver().fill_words(graph_generation_, static_cast<unsigned>(first_generation), 1U, stream_);
    driver().replay(graph, stream_);
  }
  enqueue(launches, zero_, first_generation, generations);
}

void CudaExecutable::enqueue(const Launches& launches, Address base, int first_generation, int generations) {
  std::vector<void*> parameters;
  for (int generation = first_generation; generation - first_generation < generations; ++generation) {
    for (Launch launch : launches) {
      const auto stage = static_cast<std::size_t>(launch.stage);
      const codegen::Kernel& kernel = source_.kernels[stage];
      for_each_wave(kernel, launch, module().runs, [&](Wave wave) {
        parameters.clear();
        for (const ir::BufferId buffer : kernel.buffers) parameters.push_back(&buffers_[buffer]);
        parameters.insert(parameters.end(),
                          {&scratch_, &wave.first, &wave.end, &generation, &launch.argument, &wave.first_run, &base});
        driver().launch(functions_[stage], static_cast<unsigned>(wave.blocks), static_cast<unsigned>(wave.runs), 1U,
                        static_cast<unsigned>(kernel.block), 1U, 1U, 0U, stream_, parameters.data(), nullptr);
      });
    }
  }
}

Replay CudaExecutable::graph_of(const Launches& launches, int generations) {
  for (const auto& [known, replay] : graphs_) {
    if (known == launches) return replay;
  }
  Graph graph = nullptr;
  driver().begin_capture(stream_, kCaptureThreadLocal);
  try {
    enqueue(launches, graph_generation_, 0, generations);
  } catch (...) {
    if (driver().end_capture.unchecked(stream_, &graph) == 0) driver().destroy_graph.unchecked(graph);
    throw;
  }
  driver().end_capture(stream_, &graph);
  own(driver().destroy_graph, graph);
  Replay replay = nullptr;
  driver().instantiate(&replay, graph, 0ULL);
  own(driver().destroy_replay, replay);
  graphs_.emplace_back(launches, replay);
  return replay;
}

void CudaExecutable::wait() {
  const PrimaryContext::Use use(*context_);
  driver().synchronize(stream_);
}

void CudaExecutable::write(ir::BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) {
  const PrimaryContext::Use use(*context_);
  driver().upload(buffers_[buffer] + offset, bytes.data(), bytes.size(), stream_);
  driver().synchronize(stream_);
}

void CudaExecutable::write_meanwhile(ir::BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) {
  const PrimaryContext::Use use(*context_);
  if (side_stream_ == nullptr) {
    driver().create_stream(&side_stream_, kStreamNonBlocking);
    own(driver().destroy_stream, side_stream_);
  }
  driver().upload(buffers_[buffer] + offset, bytes.data(), bytes.size(), side_stream_);
  driver().synchronize(side_stream_);
}

void CudaExecutable::read(ir::BufferId buffer, std::uint64_t offset, std::span<std::byte> bytes) {
  const PrimaryContext::Use use(*context_);
  driver().download(bytes.data(), buffers_[buffer] + offset, bytes.size(), stream_);
  driver().synchronize(stream_);
}

void CudaExecutable::copy_within_device(ir::BufferId buffer, std::uint64_t address, std::uint64_t bytes) {
  const PrimaryContext::Use use(*context_);
  driver().copy(buffers_[buffer], address, bytes, stream_);
  driver().synchronize(stream_);
}

void CudaExecutable::zero(ir::BufferId buffer) {
  const PrimaryContext::Use use(*context_);
  driver().fill_words(buffers_[buffer], 0U, module().buffers[buffer].bytes() / sizeof(int), stream_);
}

}  // namespace cardumen::device::cuda
