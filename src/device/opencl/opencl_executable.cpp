#include "device/opencl/opencl_executable.hpp"

#include "device/waves.hpp"
#include "support/error.hpp"

namespace cardumen::device::opencl {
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

OpenClExecutable::OpenClExecutable(std::shared_ptr<const ir::Module> module, cl_device_id device,
                                   codegen::Source source, const std::string& flags)
    : Executable(std::move(module)), source_(std::move(source)) {
  context_ =
      create("making a context", cl().clCreateContext, cl().clReleaseContext, nullptr, 1U, &device, nullptr, nullptr);
  queue_ = create("making a queue", cl().clCreateCommandQueue, cl().clReleaseCommandQueue, context_, device, 0U);
  const char* text = source_.text.c_str();
  cl_program program = create("reading the kernels", cl().clCreateProgramWithSource, cl().clReleaseProgram, context_,
                              1U, &text, nullptr);
  if (cl().clBuildProgram(program, 1, &device, flags.c_str(), nullptr, nullptr) != CL_SUCCESS) {
    throw DeviceError("OpenCL could not build the kernels\n{}",
                      text_of(cl().clGetProgramBuildInfo, program, device, cl_uint{CL_PROGRAM_BUILD_LOG}));
  }

  auto allocate = [&](std::uint64_t bytes) {
    return create("allocating a buffer", cl().clCreateBuffer, cl().clReleaseMemObject, context_,
                  cl_mem_flags{CL_MEM_READ_WRITE}, std::max<std::size_t>(bytes, 1), nullptr);
  };
  for (const ir::Buffer& buffer : this->module().buffers) {
    buffers_.push_back(is_resident(buffer) ? allocate(buffer.bytes()) : nullptr);
  }
  cl_mem scratch = allocate(scratch_bytes(source_));
  for (const codegen::Kernel& kernel : source_.kernels) {
    kernels_.push_back(
        create("finding a kernel", cl().clCreateKernel, cl().clReleaseKernel, program, kernel.name.c_str()));
    cl_uint position = 0;
    for (const ir::BufferId buffer : kernel.buffers) set_argument(kernels_.back(), position++, buffers_[buffer]);
    set_argument(kernels_.back(), position, scratch);
  }
  cleanups_.add([queue = queue_] { cl().clFinish(queue); });
  fill_buffers();
}

void OpenClExecutable::run(const Launches& launches, int first_generation, int generations) {
  for (int done = 0; done < generations; ++done) {
    for (const Launch& launch : launches) {
      const auto stage = static_cast<std::size_t>(launch.stage);
      const codegen::Kernel& kernel = source_.kernels[stage];
      for_each_wave(kernel, launch, module().runs, [&](Wave wave) {
        auto position = static_cast<cl_uint>(kernel.buffers.size() + 1);
        for (const cl_int number : {wave.first, wave.end, first_generation + done, launch.argument, wave.first_run}) {
          set_argument(kernels_[stage], position++, number);
        }
        const std::array<std::size_t, 2> block{static_cast<std::size_t>(kernel.block), 1};
        const std::array<std::size_t, 2> grid{wave.blocks * block[0], static_cast<std::size_t>(wave.runs)};
        check(cl().clEnqueueNDRangeKernel(queue_, kernels_[stage], 2, nullptr, grid.data(), block.data(), 0, nullptr,
                                          nullptr),
              "launching a kernel");
        if (++queued_ == kMostQueued) wait();
      });
    }
  }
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
}

void OpenClExecutable::write(ir::BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) {
  check(cl().clEnqueueWriteBuffer(queue_, buffers_[buffer], CL_TRUE, offset, bytes.size(), bytes.data(), 0, nullptr,
                                  nullptr),
        "copying to the device");
  wait();  // a blocking write promises only that the source may be reused
}

void OpenClExecutable::read(ir::BufferId buffer, std::uint64_t offset, std::span<std::byte> bytes) {
  check(cl().clEnqueueReadBuffer(queue_, buffers_[buffer], CL_TRUE, offset, bytes.size(), bytes.data(), 0, nullptr,
                                 nullptr),
        "copying from the device");
}

void OpenClExecutable::zero(ir::BufferId buffer) {
  const cl_int word = 0;
  check(cl().clEnqueueFillBuffer(queue_, buffers_[buffer], &word, sizeof word, 0, module().buffers[buffer].bytes(), 0,
                                 nullptr, nullptr),
        "clearing a buffer");
}

}  // namespace cardumen::device::opencl
