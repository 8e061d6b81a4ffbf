#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <string>

namespace cardumen::runtime::opencl {

// clang-format off
#define CARDUMEN_OPENCL_CALLS(X)                                                                                  \
  X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateContext)                \
  X(clCreateCommandQueue) X(clReleaseCommandQueue) X(clCreateProgramWithSource)                                   \
  X(clBuildProgram) X(clGetProgramBuildInfo) X(clReleaseProgram) X(clCreateKernel) X(clReleaseKernel)             \
  X(clSetKernelArg) X(clCreateBuffer) X(clReleaseMemObject) X(clEnqueueNDRangeKernel) X(clEnqueueReadBuffer)      \
  X(clEnqueueWriteBuffer) X(clEnqueueFillBuffer) X(clEnqueueMapBuffer) X(clEnqueueUnmapMemObject) X(clFinish)   \
  X(clGetEventProfilingInfo) X(clReleaseEvent)
// clang-format on

struct Library {
#define CARDUMEN_MEMBER(name) decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses): a declarator
  CARDUMEN_OPENCL_CALLS(CARDUMEN_MEMBER)
#undef CARDUMEN_MEMBER
};

/// Loaded on first use. Throws DeviceError if there is none.
const Library& cl();

void check(cl_int status, const char* action);

/// Reads a text from one of the `clGet...Info` functions.
std::string text_of(auto query, auto... arguments) {
  std::size_t size = 0;
  check(query(arguments..., 0, nullptr, &size), "asking for a text");
  std::string text(size, '\0');
  check(query(arguments..., size, text.data(), nullptr), "asking for a text");
  return text.substr(0, text.find('\0'));
}

}  // namespace cardumen::runtime::opencl
