// No header is included: one would take longer to compile than the kernels.
#define INLINE static inline __attribute__((always_inline))
using uint = unsigned int;
using ulong = unsigned long;

INLINE float as_float(uint x) { return __builtin_bit_cast(float, x); }
INLINE uint as_uint(float x) { return __builtin_bit_cast(uint, x); }
INLINE double as_double(ulong x) { return __builtin_bit_cast(double, x); }
INLINE ulong as_ulong(double x) { return __builtin_bit_cast(ulong, x); }
INLINE uint mul_hi(uint a, uint b) { return uint(ulong(a) * b >> 32); }

#define SCALAR_MATH(T, suffix)                               \
  INLINE T fabs(T x) { return __builtin_fabs##suffix(x); }   \
  INLINE T sqrt(T x) { return __builtin_sqrt##suffix(x); }   \
  INLINE T floor(T x) { return __builtin_floor##suffix(x); } \
  INLINE T rint(T x) { return __builtin_rint##suffix(x); }   \
  INLINE T fma(T a, T b, T c) { return __builtin_fma##suffix(a, b, c); }
SCALAR_MATH(float, f)
SCALAR_MATH(double, )

template <class T>
INLINE T lesser(T a, T b) {
  return a < b ? a : b;
}
template <class T>
INLINE T greater(T a, T b) {
  return a > b ? a : b;
}

// Most conditions in a search are random, and a branch on one would often be mispredicted.
template <class T>
INLINE T select(bool test, T a, T b) {
  return b ^ ((a ^ b) & (T(0) - T(test)));
}
INLINE bool select(bool test, bool a, bool b) { return (test & a) | (!test & b); }
INLINE float select(bool test, float a, float b) { return as_float(select(test, as_uint(a), as_uint(b))); }
INLINE double select(bool test, double a, double b) { return as_double(select(test, as_ulong(a), as_ulong(b))); }
