#include "runtime/cuda/cuda_executable.hpp"

#include <algorithm>
#include <utility>

namespace cardumen::runtime::cuda {
namespace {

/// Enough that starting a graph costs little beside its kernels.
constexpr int kLaunchesPerGraph = 32;

constexpr std::size_t kMostTimedCalls = 1024;

}  // namespace

// A failure here shows in the next checked call. Throwing would not do in a destructor.
PrimaryContext::Use::Use(const PrimaryContext& context)
    : pushed_(driver().push_context.unchecked(context.context_) == 0) {}

PrimaryContext::Use::~Use() {
  Context popped = nullptr;
  if (pushed_) driver().pop_context.unchecked(&popped);
}

std::shared_ptr<OpaqueModule> PrimaryContext::load(const std::string& image) const {
  const Use use(*this);
  Module module = nullptr;
  driver().load_module(&module, image.c_str());
  return {module, [this](Module loaded) {
            const Use again(*this);
            driver().unload_module.unchecked(loaded);
          }};
}

template <class Release, class Handle>
void CudaExecutable::own(const Release& release, Handle handle) {
  cleanups_.add([context = &context_, stream = stream_, release, handle] {
    const PrimaryContext::Use use(*context);
    driver().synchronize.unchecked(stream);
    release.unchecked(handle);
  });
}

CudaExecutable::CudaExecutable(std::shared_ptr<const ir::Module> module, GpuProgram gpu_program,
                               const std::string& device, std::shared_ptr<Profile> profile,
                               const PrimaryContext& context, Code code)
    : GpuExecutable(std::move(module), std::move(gpu_program), device, std::move(profile)),
      context_(context),
      code_(std::move(code)) {
  const PrimaryContext::Use use(context_);
  driver().create_stream(&stream_, kStreamNonBlocking);
  own(driver().destroy_stream, stream_);
  for (const codegen::Kernel& kernel : program().source().kernels) {
    driver().function(&functions_.emplace_back(), code_.module.get(), kernel.name.c_str());
  }

  for (const ir::Buffer& buffer : program().module().buffers) {
    buffers_.push_back(is_resident(buffer) ? allocate(buffer.bytes()) : 0);
  }
  scratch_ = allocate(program().scratch_bytes());
  zero_ = allocate(2 * sizeof(int));
  graph_generation_ = zero_ + sizeof(int);
  driver().fill_words(zero_, 0U, 2U, stream_);
  fill_buffers(program().module());
}

Address CudaExecutable::allocate(std::uint64_t bytes) {
  if (bytes == 0) return 0;
  Address address = 0;
  driver().allocate(&address, bytes);
  own(driver().free, address);
  return address;
}

std::span<std::byte> CudaExecutable::allocate_pinned(std::uint64_t bytes) {
  const PrimaryContext::Use use(context_);
  void* start = nullptr;
  driver().allocate_pinned(&start, bytes);
  own(driver().free_pinned, start);
  return {static_cast<std::byte*>(start), bytes};
}

void CudaExecutable::run(const Launches& launches, int first_generation, int generations) {
  forget_downloads();
  const PrimaryContext::Use use(context_);
  // A graph cannot wait for the host, and its kernels cannot be timed one by one.
  const bool suits_a_graph = !is_profiled() && std::ranges::none_of(launches, [&](const Launch& each) {
    return program().needs_host(each.stage);
  });
  const int per_graph = std::max(2, kLaunchesPerGraph / std::max(1, static_cast<int>(launches.size())));
  for (; suits_a_graph && generations >= per_graph; generations -= per_graph, first_generation += per_graph) {
    Replay graph = graph_of(launches, per_graph);
    driver().fill_words(graph_generation_, static_cast<unsigned>(first_generation), 1U, stream_);
    driver().replay(graph, stream_);
  }
  GpuExecutable::run(launches, first_generation, generations);
}

void CudaExecutable::launch(const KernelCall& call, int generation) {
  const codegen::Kernel& kernel = program().source().kernels[call.kernel];
  KernelCall own = call;
  std::vector<void*> parameters;
  for (const ir::BufferId buffer : kernel.buffers) parameters.push_back(&buffers_[buffer]);
  parameters.insert(parameters.end(), {&scratch_, &own.scratch_per_item, &own.first, &own.end, &generation,
                                       &own.argument, &own.first_run, is_capturing_ ? &graph_generation_ : &zero_});
  if (is_profiled()) record_event(2 * timed_calls_.size());
  driver().launch(functions_[call.kernel], static_cast<unsigned>(call.blocks[0]), static_cast<unsigned>(call.blocks[1]),
                  static_cast<unsigned>(call.blocks[2]), static_cast<unsigned>(kernel.block), 1U, 1U, 0U, stream_,
                  parameters.data(), nullptr);
  if (!is_profiled()) return;
  record_event(2 * timed_calls_.size() + 1);
  timed_calls_.push_back(call);
  if (timed_calls_.size() == kMostTimedCalls) wait();
}

void CudaExecutable::record_event(std::size_t number) {
  if (number == events_.size()) {
    driver().create_event(&events_.emplace_back(), 0U);
    own(driver().destroy_event, events_.back());
  }
  driver().record_event(events_[number], stream_);
}

Replay CudaExecutable::graph_of(const Launches& launches, int generations) {
  for (const auto& [known, replay] : graphs_) {
    if (known == launches) return replay;
  }
  Graph graph = nullptr;
  driver().begin_capture(stream_, kCaptureThreadLocal);
  try {
    is_capturing_ = true;
    const ScopeExit done([&] { is_capturing_ = false; });
    GpuExecutable::run(launches, 0, generations);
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
  const PrimaryContext::Use use(context_);
  driver().synchronize(stream_);
  for (auto event = events_.begin(); const KernelCall& call : std::exchange(timed_calls_, {})) {
    float milliseconds = 0;
    driver().elapsed_time(&milliseconds, event[0], event[1]);
    note_launch(call, milliseconds / 1e3);
    event += 2;
  }
}

void CudaExecutable::write(ir::BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) {
  forget_downloads();
  const PrimaryContext::Use use(context_);
  driver().upload(buffers_[buffer] + offset, bytes.data(), bytes.size(), stream_);
  note_blocking_copy();
  wait();
}

void CudaExecutable::write_meanwhile(ir::BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) {
  forget_downloads();
  const PrimaryContext::Use use(context_);
  if (side_stream_ == nullptr) {
    driver().create_stream(&side_stream_, kStreamNonBlocking);
    own(driver().destroy_stream, side_stream_);
  }
  driver().upload(buffers_[buffer] + offset, bytes.data(), bytes.size(), side_stream_);
  note_blocking_copy();
  driver().synchronize(side_stream_);
}

void CudaExecutable::download(ir::BufferId buffer, std::uint64_t offset, std::span<std::byte> bytes) {
  const PrimaryContext::Use use(context_);
  driver().download(bytes.data(), buffers_[buffer] + offset, bytes.size(), stream_);
  note_blocking_copy();
  wait();
}

void CudaExecutable::copy_within_device(ir::BufferId buffer, std::uint64_t address, std::uint64_t bytes) {
  forget_downloads();
  const PrimaryContext::Use use(context_);
  driver().copy(buffers_[buffer], address, bytes, stream_);
  note_blocking_copy();
  wait();
}

void CudaExecutable::zero(ir::BufferId buffer) {
  forget_downloads();
  const PrimaryContext::Use use(context_);
  driver().fill_words(buffers_[buffer], 0U, program().module().buffers[buffer].bytes() / sizeof(int), stream_);
}

}  // namespace cardumen::runtime::cuda
