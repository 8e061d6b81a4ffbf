// A CUDA driver that runs on the host. It is as strict as the real one about contexts, captures and addresses,
// does no queued work until it must, and reports what was not released. GPU_DOUBLE_FAIL names a call that fails,
// after GPU_DOUBLE_SPARE good ones. The other settings are read where they are used.
#include "runtime/cuda/driver.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "gpu.hpp"

using namespace cardumen::runtime::cuda;

namespace {

constexpr Status kInvalidValue = 1;
constexpr Status kInvalidContext = 201;
constexpr Status kNotReady = 600;
constexpr Status kLaunchFailed = 719;
constexpr Status kCaptureUnsupported = 900;

using gpu_double::setting;
using Moment = std::chrono::steady_clock::time_point;
using Work = std::vector<std::function<void()>>;

struct Kernel {
  void (*launch)(void**, const unsigned*, unsigned);
  std::vector<int> sizes;
};

struct State {
  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (handles != 0 || depth != 0 || !blocks.empty()) std::fputs("gpu double: something was not released\n", stderr);
    if (replays > 0) std::fputs("gpu double: a graph was replayed\n", stderr);
    std::fprintf(stderr, "gpu double: %d contexts, %d modules, %d launches\n", contexts, modules, launches);
  }

  int starter = 0;  // the process that called cuInit; the driver fails in its children
  int contexts = 0;
  int modules = 0;
  int launches = 0;
  int depth = 0;
  int handles = 0;
  int replays = 0;
  int failing_calls = 0;
  std::map<Address, std::vector<char>> blocks;
  std::map<void*, Kernel> kernels;
  Work queue;
  Work* capture = nullptr;
} state;

Status in_context(const char* call, int handles, const std::function<void()>& work) {
  const char* failing = std::getenv("GPU_DOUBLE_FAIL");
  if (failing != nullptr && std::strcmp(failing, call) == 0 && ++state.failing_calls > setting("GPU_DOUBLE_SPARE", 0)) {
    return kLaunchFailed;
  }
  if (state.depth == 0) return kInvalidContext;
  state.handles += handles;
  work();
  return 0;
}

Status enqueue(const char* call, const std::function<void()>& work) {
  return in_context(call, 0, [&] { (state.capture != nullptr ? *state.capture : state.queue).push_back(work); });
}

/// Null unless the bytes lie within one allocation.
char* host_side(Address address, std::size_t bytes) {
  auto block = state.blocks.upper_bound(address);
  if (block == state.blocks.begin()) return nullptr;
  --block;
  const std::size_t offset = address - block->first;
  return offset + bytes <= block->second.size() ? block->second.data() + offset : nullptr;
}

template <class T>
Status give(T* out, T value) {
  *out = value;
  return 0;
}

void* build(const char* source) {
  std::string folder = std::filesystem::temp_directory_path() / "gpu-double-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return nullptr;
  std::ofstream(folder + "/kernels.cpp") << source;
  const std::string command = "c++ -std=c++17 -O1 -w -ffp-contract=off -fPIC -shared -include '" WARP_HEADER "' '" +
                              folder + "/kernels.cpp' -o '" + folder + "/kernels.so'";
  void* library = std::system(command.c_str()) == 0 ? dlopen((folder + "/kernels.so").c_str(), RTLD_NOW) : nullptr;
  std::filesystem::remove_all(folder);
  return library;
}

}  // namespace

std::size_t gpu_double::allocated_bytes() {
  std::size_t bytes = 0;
  for (const auto& block : state.blocks) bytes += block.second.size();
  return bytes;
}

// NOLINTBEGIN(readability-identifier-naming, readability-named-parameter)
extern "C" {

// A definition that differs from the product's declaration does not compile.
#define DECLARE(member, symbol, parameters) Status symbol parameters;
CARDUMEN_CUDA_CALLS(DECLARE)

Status cuInit(unsigned) {
  if (state.starter == 0) state.starter = getpid();
  return state.starter == getpid() ? 0 : kNotInitialized;
}
Status cuDriverGetVersion(int* version) { return give(version, setting("GPU_DOUBLE_DRIVER", 13000)); }
Status cuGetErrorString(Status, const char** text) { return give<const char*>(text, "the double refused"); }
Status cuDeviceGetCount(int* count) {
  return state.starter == getpid() ? give(count, setting("GPU_DOUBLE_COUNT", 1)) : kNotInitialized;
}
Status cuDeviceGet(int* device, int number) { return give(device, number); }
Status cuDeviceGetName(char* name, int size, int) {
  return std::snprintf(name, static_cast<std::size_t>(size), "Test double") > 0 ? 0 : kInvalidValue;
}
Status cuDeviceGetAttribute(int* value, int which, int) {
  const int architecture = setting("GPU_DOUBLE_ARCHITECTURE", 90);
  if (which == kKernelExecTimeout) return give(value, 0);
  return give(value, which == kComputeCapabilityMajor ? architecture / 10 : architecture % 10);
}
Status cuDeviceGetUuid_v2(Uuid* uuid, int) { return give(uuid, gpu_double::kUuid); }
Status cuDeviceTotalMem_v2(std::size_t* bytes, int) { return give(bytes, gpu_double::kBytes); }
Status cuDevicePrimaryCtxRetain(Context* context, int) {
  return ++state.contexts, give(context, reinterpret_cast<Context>(&state));
}
Status cuCtxPushCurrent_v2(Context) { return ++state.depth, 0; }
Status cuCtxPopCurrent_v2(Context*) { return --state.depth, 0; }
Status cuStreamCreate(Stream* stream, unsigned) {
  return in_context(__func__, 1, [&] { *stream = reinterpret_cast<Stream>(&state.queue); });
}
Status cuStreamDestroy_v2(Stream) {
  return in_context(__func__, -1, [] {});
}
Status cuModuleLoadData(Module* module, const void* image) {
  ++state.modules;
  return in_context(__func__, 0, [&] { *module = static_cast<Module>(build(static_cast<const char*>(image))); });
}
Status cuModuleUnload(Module) {
  return in_context(__func__, 0, [] {});
}
Status cuEventCreate(Event* event, unsigned) {
  return in_context(__func__, 1, [&] { *event = reinterpret_cast<Event>(new Moment); });
}
Status cuEventDestroy_v2(Event event) {
  return in_context(__func__, -1, [&] { delete reinterpret_cast<Moment*>(event); });
}
Status cuEventRecord(Event event, Stream) {
  Moment& moment = *reinterpret_cast<Moment*>(event) = {};
  return enqueue(__func__, [&moment] { moment = Moment::clock::now(); });
}
Status cuEventElapsedTime(float* milliseconds, Event start, Event end) {
  const Moment last = *reinterpret_cast<Moment*>(end);
  if (last == Moment()) return kNotReady;
  return give(milliseconds, std::chrono::duration<float, std::milli>(last - *reinterpret_cast<Moment*>(start)).count());
}
Status cuMemFree_v2(Address address) {
  return in_context(__func__, 0, [&] { state.blocks.erase(address); });
}
Status cuMemAllocHost_v2(void** start, std::size_t bytes) {
  return in_context(__func__, 1, [&] { *start = new char[bytes]; });
}
Status cuMemFreeHost(void* start) {
  return in_context(__func__, -1, [&] { delete[] static_cast<char*>(start); });
}
Status cuStreamBeginCapture_v2(Stream, int) {
  return in_context(__func__, 0, [] { state.capture = new Work; });
}
Status cuStreamEndCapture(Stream, Graph* graph) {
  return in_context(__func__, 1, [&] { *graph = reinterpret_cast<Graph>(std::exchange(state.capture, nullptr)); });
}
Status cuGraphDestroy(Graph graph) {
  return in_context(__func__, -1, [&] { delete reinterpret_cast<Work*>(graph); });
}
Status cuGraphExecDestroy(Replay replay) {
  return in_context(__func__, -1, [&] { delete reinterpret_cast<Work*>(replay); });
}

Status cuGraphInstantiateWithFlags(Replay* replay, Graph graph, unsigned long long) {
  return in_context(__func__, 1,
                    [&] { *replay = reinterpret_cast<Replay>(new Work(*reinterpret_cast<Work*>(graph))); });
}

Status cuGraphLaunch(Replay replay, Stream) {
  ++state.replays;
  return enqueue(__func__, [replay] {
    for (const auto& work : *reinterpret_cast<Work*>(replay)) work();
  });
}

Status cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  return in_context(__func__, 0, [&] { *free = (*total = gpu_double::kBytes) - gpu_double::allocated_bytes(); });
}

Status cuMemAlloc_v2(Address* address, std::size_t bytes) {
  if (bytes == 0) return kInvalidValue;
  return in_context(__func__, 0, [&] {
    std::vector<char> block(bytes, '\x55');
    *address = reinterpret_cast<Address>(block.data());
    state.blocks[*address] = std::move(block);
  });
}

Status cuMemcpyHtoDAsync_v2(Address to, const void* from, std::size_t bytes, Stream stream) {
  if (stream != reinterpret_cast<Stream>(&state.queue)) return kInvalidValue;
  char* target = host_side(to, bytes);
  return target == nullptr ? kInvalidValue : enqueue(__func__, [=] { std::memcpy(target, from, bytes); });
}

/// What another library's kernel would see now, whatever is still queued.
const char* peek(Address address, std::size_t bytes) { return host_side(address, bytes); }

Status cuMemcpyDtoDAsync_v2(Address to, Address from, std::size_t bytes, Stream) {
  char* target = host_side(to, bytes);
  const char* source = host_side(from, bytes);
  if (target == nullptr || source == nullptr) return kInvalidValue;
  return enqueue(__func__, [=] { std::memcpy(target, source, bytes); });
}

Status cuMemcpyDtoHAsync_v2(void* to, Address from, std::size_t bytes, Stream) {
  const char* source = host_side(from, bytes);
  return source == nullptr ? kInvalidValue : enqueue(__func__, [=] { std::memcpy(to, source, bytes); });
}

Status cuMemsetD32Async(Address to, unsigned word, std::size_t count, Stream) {
  auto* target = reinterpret_cast<unsigned*>(host_side(to, 4 * count));
  return target == nullptr ? kInvalidValue : enqueue(__func__, [=] { std::fill_n(target, count, word); });
}

Status cuStreamSynchronize(Stream) {
  if (state.capture != nullptr) return kCaptureUnsupported;
  return in_context(__func__, 0, [] {
    for (const auto& work : std::exchange(state.queue, {})) work();
  });
}

Status cuModuleGetFunction(Function* function, Module module, const char* name) {
  void* launch = module == nullptr ? nullptr : dlsym(module, ("launch_" + std::string(name)).c_str());
  if (launch == nullptr) return kInvalidValue;
  Kernel& kernel = state.kernels[launch] = {reinterpret_cast<decltype(Kernel::launch)>(launch), std::vector<int>(256)};
  const auto describe = reinterpret_cast<int (*)(int*)>(dlsym(module, ("describe_" + std::string(name)).c_str()));
  kernel.sizes.resize(static_cast<std::size_t>(describe(kernel.sizes.data())));
  return give(function, reinterpret_cast<Function>(&kernel));
}

Status cuLaunchKernel(Function function, unsigned columns, unsigned rows, unsigned layers, unsigned threads, unsigned,
                      unsigned, unsigned, Stream, void** parameters, void**) {
  if (columns == 0 || rows == 0 || rows > 65535 || layers == 0 || layers > 65535 || threads > 256) return kInvalidValue;
  const Kernel& kernel = *reinterpret_cast<Kernel*>(function);
  std::vector<std::uint64_t> values(kernel.sizes.size());
  for (std::size_t k = 0; k < values.size(); ++k) {
    std::memcpy(&values[k], parameters[k], static_cast<std::size_t>(kernel.sizes[k]));
  }
  return enqueue(__func__, [=, &kernel]() mutable {
    std::vector<void*> pointers;
    pointers.reserve(values.size());
    for (std::uint64_t& value : values) pointers.push_back(&value);
    ++state.launches;
    kernel.launch(pointers.data(), std::array{columns, rows, layers}.data(), threads);
  });
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming, readability-named-parameter)
