using uint = unsigned int;
using ulong = unsigned long;

static __device__ float as_float(uint x) { return __uint_as_float(x); }
static __device__ uint as_uint(float x) { return __float_as_uint(x); }
static __device__ double as_double(ulong x) { return __longlong_as_double((long long)x); }
static __device__ ulong as_ulong(double x) { return (ulong)__double_as_longlong(x); }

// NVRTC turns `x < 0 ? x : 0` into a `min`, which has another sign at -0. It cannot see into assembly.
template <class T>
static __device__ T choose(bool test, T a, T b) {
  return test ? a : b;
}
#ifdef __CUDA_ARCH__
#define CHOOSE(T, type, place)                                               \
  template <>                                                                \
  __device__ T choose(bool test, T a, T b) {                                 \
    asm("{.reg .pred p; setp.ne.u32 p, %3, 0; selp." type " %0, %1, %2, p;}" \
        : "=" place(a)                                                       \
        : place(a), place(b), "r"((uint)test));                              \
    return a;                                                                \
  }
CHOOSE(float, "f32", "f")
CHOOSE(double, "f64", "d")
#endif

template <class T>
static __device__ T lesser(T a, T b) {
  return choose(a < b, a, b);
}
template <class T>
static __device__ T greater(T a, T b) {
  return choose(a > b, a, b);
}

// The threads of a warp that share this thread's item. A group of more than a warp is a whole block.
template <int lanes>
static __device__ uint group_mask() {
  return lanes >= 32 ? ~0u : ((1u << lanes % 32) - 1) << (threadIdx.x % 32 / lanes * lanes);
}

template <int lanes>
static __device__ void sync_group() {
  lanes > 32 ? __syncthreads() : __syncwarp(group_mask<lanes>());
}

template <int lanes, class T, class Combine>
static __device__ T fold(T value, Combine combine) {
#pragma unroll
  for (int apart = (lanes < 32 ? lanes : 32) / 2; apart > 0; apart /= 2) {
    value = combine(value, __shfl_xor_sync(group_mask<lanes>(), value, apart));
  }
  return value;
}
