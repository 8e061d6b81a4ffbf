#include "runtime/opencl/opencl_executable.hpp"

#include <utility>

#include "support/error.hpp"

namespace cardumen::runtime::opencl {
namespace {

/// A driver holds each queued launch in host memory, with no limit of its own.
constexpr int kMostQueued = 4096;

void set_argument(cl_kernel kernel, cl_uint position, const auto& value) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer is passed as its handle, which is a pointer
  check(cl().clSetKernelArg(kernel, position, sizeof value, &value), "setting a kernel's argument");
}

}  // namespace

auto OpenClExecutable::create(const char* action, auto constructor, auto release, auto... arguments) {
  cl_int status = CL_SUCCESS;
  auto handle = constructor(arguments..., &status);
  check(status, action);
  cleanups_.add([=] { release(handle); });
  return handle;
}

Context::Context(cl_device_id device) : device(device) {
  cl_int status = CL_SUCCESS;
  handle = cl().clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
  check(status, "making a context");
}

std::shared_ptr<Program> Context::build(const std::string& source, const std::string& flags) const {
  const char* text = source.c_str();
  cl_int status = CL_SUCCESS;
  cl_program created = cl().clCreateProgramWithSource(handle, 1, &text, nullptr, &status);
  check(status, "reading the kernels");
  std::shared_ptr<Program> program(created, cl().clReleaseProgram);
  if (cl().clBuildProgram(created, 1, &device, flags.c_str(), nullptr, nullptr) != CL_SUCCESS) {
    throw DeviceError("OpenCL could not build the kernels\n{}",
                      text_of(cl().clGetProgramBuildInfo, created, device, cl_uint{CL_PROGRAM_BUILD_LOG}));
  }
  return program;
}

OpenClExecutable::OpenClExecutable(std::shared_ptr<const ir::Module> module, GpuProgram gpu_program,
                                   const std::string& device, std::shared_ptr<Profile> profile, const Context& context,
                                   std::shared_ptr<Program> code)
    : GpuExecutable(std::move(module), std::move(gpu_program), device, std::move(profile)),
      context_(context.handle),
      code_(std::move(code)) {
  const cl_command_queue_properties properties = is_profiled() ? CL_QUEUE_PROFILING_ENABLE : 0;
  queue_ = create("making a queue", cl().clCreateCommandQueue, cl().clReleaseCommandQueue, context_, context.device,
                  properties);
  auto allocate = [&](std::uint64_t bytes) {
    return create("allocating a buffer", cl().clCreateBuffer, cl().clReleaseMemObject, context_,
                  cl_mem_flags{CL_MEM_READ_WRITE}, std::max<std::size_t>(bytes, 1), nullptr);
  };
  for (const ir::Buffer& buffer : program().module().buffers) {
    buffers_.push_back(is_resident(buffer) ? allocate(buffer.bytes()) : nullptr);
  }
  cl_mem scratch = allocate(program().scratch_bytes());
  for (const codegen::Kernel& kernel : program().source().kernels) {
    kernels_.push_back(
        create("finding a kernel", cl().clCreateKernel, cl().clReleaseKernel, code_.get(), kernel.name.c_str()));
    cl_uint position = 0;
    for (const ir::BufferId buffer : kernel.buffers) set_argument(kernels_.back(), position++, buffers_[buffer]);
    set_argument(kernels_.back(), position, scratch);
  }
  cleanups_.add([queue = queue_] { cl().clFinish(queue); });
  fill_buffers(program().module());
}

void OpenClExecutable::launch(const KernelCall& call, int generation) {
  const codegen::Kernel& kernel = program().source().kernels[call.kernel];
  cl_kernel handle = kernels_[call.kernel];
  auto position = static_cast<cl_uint>(kernel.buffers.size() + 1);
  set_argument(handle, position++, cl_long{call.scratch_per_item});
  for (const cl_int number : {call.first, call.end, generation, call.argument, call.first_run}) {
    set_argument(handle, position++, number);
  }
  const std::array<std::size_t, 3> block{static_cast<std::size_t>(kernel.block), 1, 1};
  const std::array<std::size_t, 3> grid{call.blocks[0] * block[0], call.blocks[1], call.blocks[2]};
  cl_event event = nullptr;
  check(cl().clEnqueueNDRangeKernel(queue_, handle, 3, nullptr, grid.data(), block.data(), 0, nullptr,
                                    is_profiled() ? &event : nullptr),
        "launching a kernel");
  if (is_profiled()) timed_calls_.emplace_back(call, nullptr).second.reset(event, cl().clReleaseEvent);
  if (++queued_ == kMostQueued) wait();
}

/// OpenCL has no word for pinning. Drivers do it for a mapped buffer that they have allocated on the host.
std::span<std::byte> OpenClExecutable::allocate_pinned(std::uint64_t bytes) {
  cl_mem buffer = create("allocating pinned memory", cl().clCreateBuffer, cl().clReleaseMemObject, context_,
                         cl_mem_flags{CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR}, bytes, nullptr);
  auto unmap = [queue = queue_, buffer](void* start) {
    cl().clEnqueueUnmapMemObject(queue, buffer, start, 0, nullptr, nullptr);
    cl().clFinish(queue);
  };
  void* start = create("mapping pinned memory", cl().clEnqueueMapBuffer, unmap, queue_, buffer, cl_bool{CL_TRUE},
                       cl_map_flags{CL_MAP_READ | CL_MAP_WRITE}, 0U, bytes, 0U, nullptr, nullptr);
  return {static_cast<std::byte*>(start), bytes};
}

void OpenClExecutable::wait() {
  check(cl().clFinish(queue_), "waiting for the device");
  queued_ = 0;
  for (const auto& timed : std::exchange(timed_calls_, {})) {
    auto nanoseconds_at = [&](cl_profiling_info moment) {
      cl_ulong time = 0;
      check(cl().clGetEventProfilingInfo(timed.second.get(), moment, sizeof time, &time, nullptr), "timing a kernel");
      return time;
    };
    const cl_ulong start = nanoseconds_at(CL_PROFILING_COMMAND_START);
    note_launch(timed.first, static_cast<double>(nanoseconds_at(CL_PROFILING_COMMAND_END) - start) / 1e9);
  }
}

void OpenClExecutable::write(ir::BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) {
  forget_downloads();
  check(cl().clEnqueueWriteBuffer(queue_, buffers_[buffer], CL_TRUE, offset, bytes.size(), bytes.data(), 0, nullptr,
                                  nullptr),
        "copying to the device");
  note_blocking_copy();
  wait();  // a blocking write promises only that the source may be reused
}

void OpenClExecutable::download(ir::BufferId buffer, std::uint64_t offset, std::span<std::byte> bytes) {
  check(cl().clEnqueueReadBuffer(queue_, buffers_[buffer], CL_TRUE, offset, bytes.size(), bytes.data(), 0, nullptr,
                                 nullptr),
        "copying from the device");
  note_blocking_copy();
  if (is_profiled()) wait();
}

void OpenClExecutable::zero(ir::BufferId buffer) {
  forget_downloads();
  const cl_int word = 0;
  check(cl().clEnqueueFillBuffer(queue_, buffers_[buffer], &word, sizeof word, 0,
                                 program().module().buffers[buffer].bytes(), 0, nullptr, nullptr),
        "clearing a buffer");
}

}  // namespace cardumen::runtime::opencl
