#pragma OPENCL FP_CONTRACT OFF

#define lesser(a, b) ((a) < (b) ? (a) : (b))
#define greater(a, b) ((a) > (b) ? (a) : (b))
#define plus(a, b) ((a) + (b))
#define times(a, b) ((a) * (b))

// OpenCL 1.2 has no shuffles, so each work-item of a group folds the first 32 values from local memory. These are
// not static: LLVM would move a kernel's array into one that has a single caller, where PoCL shares it among groups.
#define FOLD(name, T, combine)                                                     \
  T fold_##name##_##T(T value, __local T* exchange) {                              \
    exchange[get_local_id(0)] = value;                                             \
    barrier(CLK_LOCAL_MEM_FENCE);                                                  \
    T slot[16];                                                                    \
    for (int k = 0; k < 16; ++k) slot[k] = combine(exchange[k], exchange[k + 16]); \
    for (int k = 0; k < 8; ++k) slot[k] = combine(slot[k], slot[k + 8]);           \
    for (int k = 0; k < 4; ++k) slot[k] = combine(slot[k], slot[k + 4]);           \
    for (int k = 0; k < 2; ++k) slot[k] = combine(slot[k], slot[k + 2]);           \
    barrier(CLK_LOCAL_MEM_FENCE);                                                  \
    return combine(slot[0], slot[1]);                                              \
  }
#define FOLDS(T) FOLD(add, T, plus) FOLD(mul, T, times) FOLD(min, T, lesser) FOLD(max, T, greater)

// NVIDIA's compiler turns `x < 0 ? x : 0` into a `min`, which has another sign at -0. It cannot see into assembly.
#ifdef __NV_CL_C_VERSION
#define CHOOSE(type, place)                                                    \
  __asm__("{.reg .pred p; setp.ne.u32 p, %3, 0; selp." type " %0, %1, %2, p;}" \
          : "=" place(a)                                                       \
          : place(a), place(b), "r"((uint)test));                              \
  return a
#else
#define CHOOSE(type, place) return test ? a : b
#endif
#define REAL(T, type, place)                                               \
  FOLDS(T)                                                                 \
  static inline T choose_##T(bool test, T a, T b) { CHOOSE(type, place); } \
  static inline T lesser_##T(T a, T b) { return choose_##T(a < b, a, b); } \
  static inline T greater_##T(T a, T b) { return choose_##T(a > b, a, b); }

FOLDS(int)
REAL(float, "f32", "f")
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
REAL(double, "f64", "d")
#endif
#define divide_double(a, b) ((a) / (b))
#define sqrt_double(x) sqrt(x)

// OpenCL lets these two be a few units off in single precision. On such a device they are made from integers.
#ifndef LOOSE_DIVISION
#define divide_float(a, b) ((a) / (b))
#define sqrt_float(x) sqrt(x)
#else
static inline bool is_ordinary(float x) { return (as_uint(x) & 0x7fffffffu) - 1 < 0x7f7fffffu; }

// The 24 bits m of a finite number other than 0, whose size is m * 2^exponent.
static inline ulong significand_of(float x, int* exponent) {
  const uint field = as_uint(x) >> 23 & 0xff;
  const uint bits = (as_uint(x) & 0x7fffff) | (field > 0 ? 0x800000 : 0);
  const int shift = (int)clz(bits) - 8;
  *exponent = max((int)field, 1) - 150 - shift;
  return bits << shift;
}

// The float nearest to m * 2^exponent, for an m of 27 bits or more whose last is set if it is not exact.
static inline uint nearest_bits(ulong m, int exponent) {
  const int dropped = min(max(40 - (int)clz(m), -149 - exponent), 62);
  const ulong kept = (m + (1ul << (dropped - 1)) - 1 + (m >> dropped & 1)) >> dropped;
  return (uint)min(((ulong)max(exponent + dropped + 149, 0) << 23) + kept, 0x7f800000ul);
}

static float divide_float(float a, float b) {
  if (!is_ordinary(a) || !is_ordinary(b)) return a / b;
  int above, below;
  const ulong top = significand_of(a, &above) << 30;
  const ulong bottom = significand_of(b, &below);
  const uint size = nearest_bits(top / bottom | (top % bottom != 0), above - below - 30);
  return as_float(size | ((as_uint(a) ^ as_uint(b)) & 0x80000000u));
}

static float sqrt_float(float x) {
  if (!is_ordinary(x) || as_int(x) < 0) return sqrt(x);
  int exponent;
  ulong square = significand_of(x, &exponent);
  square <<= 30 + (exponent & 1);
  ulong root = (ulong)sqrt((float)square);
  root = (root + square / root) / 2;  // one of Newton's steps, which ends on the root's floor or just above
  root -= root * root > square;
  return as_float(nearest_bits(root | (root * root != square), (exponent >> 1) - 15));
}
#endif
