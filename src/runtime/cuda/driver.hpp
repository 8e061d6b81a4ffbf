#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

/// The part of the CUDA driver API that Cardumen uses, declared here so that building needs no toolkit.
namespace cardumen::runtime::cuda {

using Status = int;
using Address = unsigned long long;
using Context = struct OpaqueContext*;
using Stream = struct OpaqueStream*;
using Module = struct OpaqueModule*;
using Function = struct OpaqueFunction*;
using Graph = struct OpaqueGraph*;
using Replay = struct OpaqueReplay*;
using Event = struct OpaqueEvent*;
using Uuid = std::array<unsigned char, 16>;

constexpr Status kNotInitialized = 3;
constexpr int kKernelExecTimeout = 17;
constexpr int kComputeCapabilityMajor = 75;
constexpr int kComputeCapabilityMinor = 76;
constexpr unsigned kStreamNonBlocking = 1;
constexpr int kCaptureThreadLocal = 1;

// Member, exported symbol, parameters.
// clang-format off
#define CARDUMEN_CUDA_CALLS(X)                                                                      \
  X(init, cuInit, (unsigned))                                                                       \
  X(version, cuDriverGetVersion, (int*))                                                            \
  X(error_text, cuGetErrorString, (Status, const char**))                                           \
  X(device_count, cuDeviceGetCount, (int*))                                                         \
  X(device, cuDeviceGet, (int*, int))                                                               \
  X(device_name, cuDeviceGetName, (char*, int, int))                                                \
  X(device_attribute, cuDeviceGetAttribute, (int*, int, int))                                       \
  X(device_uuid, cuDeviceGetUuid_v2, (Uuid*, int))                                                  \
  X(device_memory, cuDeviceTotalMem_v2, (std::size_t*, int))                                        \
  X(retain_context, cuDevicePrimaryCtxRetain, (Context*, int))                                      \
  X(push_context, cuCtxPushCurrent_v2, (Context))                                                   \
  X(pop_context, cuCtxPopCurrent_v2, (Context*))                                                    \
  X(memory_info, cuMemGetInfo_v2, (std::size_t*, std::size_t*))                                     \
  X(allocate, cuMemAlloc_v2, (Address*, std::size_t))                                               \
  X(free, cuMemFree_v2, (Address))                                                                  \
  X(allocate_pinned, cuMemAllocHost_v2, (void**, std::size_t))                                      \
  X(free_pinned, cuMemFreeHost, (void*))                                                            \
  X(upload, cuMemcpyHtoDAsync_v2, (Address, const void*, std::size_t, Stream))                      \
  X(download, cuMemcpyDtoHAsync_v2, (void*, Address, std::size_t, Stream))                          \
  X(copy, cuMemcpyDtoDAsync_v2, (Address, Address, std::size_t, Stream))                            \
  X(fill_words, cuMemsetD32Async, (Address, unsigned, std::size_t, Stream))                         \
  X(create_stream, cuStreamCreate, (Stream*, unsigned))                                             \
  X(destroy_stream, cuStreamDestroy_v2, (Stream))                                                   \
  X(synchronize, cuStreamSynchronize, (Stream))                                                     \
  X(load_module, cuModuleLoadData, (Module*, const void*))                                          \
  X(unload_module, cuModuleUnload, (Module))                                                        \
  X(function, cuModuleGetFunction, (Function*, Module, const char*))                                \
  X(launch, cuLaunchKernel, (Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,  \
                             unsigned, Stream, void**, void**))                                     \
  X(create_event, cuEventCreate, (Event*, unsigned))                                                \
  X(destroy_event, cuEventDestroy_v2, (Event))                                                      \
  X(record_event, cuEventRecord, (Event, Stream))                                                   \
  X(elapsed_time, cuEventElapsedTime, (float*, Event, Event))                                       \
  X(begin_capture, cuStreamBeginCapture_v2, (Stream, int))                                          \
  X(end_capture, cuStreamEndCapture, (Stream, Graph*))                                              \
  X(instantiate, cuGraphInstantiateWithFlags, (Replay*, Graph, unsigned long long))                 \
  X(replay, cuGraphLaunch, (Replay, Stream))                                                        \
  X(destroy_graph, cuGraphDestroy, (Graph))                                                         \
  X(destroy_replay, cuGraphExecDestroy, (Replay))
// clang-format on

void check(Status status, const char* symbol);

/// Calling it throws DeviceError on failure; `unchecked` is for destructors.
template <class Signature>
struct Call {
  const char* symbol;
  Signature* unchecked = nullptr;

  void operator()(auto... arguments) const { check(unchecked(arguments...), symbol); }
};

struct Driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define CARDUMEN_MEMBER(member, symbol, parameters) Call<Status parameters> member{#symbol};
  CARDUMEN_CUDA_CALLS(CARDUMEN_MEMBER)
#undef CARDUMEN_MEMBER
};

/// Loaded on first use. Throws DeviceError if there is no driver.
const Driver& driver();

}  // namespace cardumen::runtime::cuda
