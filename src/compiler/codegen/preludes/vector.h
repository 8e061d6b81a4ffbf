#if LANES == 16
#define LOW(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)
#define HIGH(f) f(8), f(9), f(10), f(11), f(12), f(13), f(14), f(15)
#elif LANES == 8
#define LOW(f) f(0), f(1), f(2), f(3)
#define HIGH(f) f(4), f(5), f(6), f(7)
#else
#define LOW(f) f(0), f(1)
#define HIGH(f) f(2), f(3)
#endif
#define EACH(f) LOW(f), HIGH(f)
#define SAME(k) k
#define VECTOR(T, lanes) T __attribute__((vector_size(sizeof(T) * (lanes))))

// A 32-bit type fills one register, and a 64-bit type a pair of them. A truth is all ones or all zeros.
typedef VECTOR(float, LANES) floats;
typedef VECTOR(int, LANES) ints;
typedef VECTOR(uint, LANES) uints;
typedef VECTOR(double, LANES / 2) half_doubles;
typedef VECTOR(long, LANES / 2) half_longs;
typedef VECTOR(ulong, LANES / 2) half_ulongs;
typedef VECTOR(float, LANES / 2) half_floats;
typedef VECTOR(int, LANES / 2) half_ints;
using bools = ints;

#define EVEN(k) 2 * k
#define NARROWED(pair) __builtin_shufflevector((ints)pair.low, (ints)pair.high, EACH(EVEN))
#define WIDENED(x, Half)                                                         \
  {                                                                              \
    __builtin_convertvector(__builtin_shufflevector(x, x, LOW(SAME)), Half),     \
        __builtin_convertvector(__builtin_shufflevector(x, x, HIGH(SAME)), Half) \
  }
#define JOINED(x, Half) \
  __builtin_shufflevector(__builtin_convertvector(x.low, Half), __builtin_convertvector(x.high, Half), EACH(SAME))

struct doubles {
  half_doubles low, high;
};
struct ulongs {
  half_ulongs low, high;
};
struct long_bools {
  half_longs low, high;
  __attribute__((always_inline)) operator bools() const { return NARROWED((*this)); }
};

// What the compiler's vector extensions lack.
#if LANES == 16 && defined(__AVX512DQ__)
#define X86_ROUND "vrndscale"
INLINE bool any(bools x) { return __builtin_ia32_cvtd2mask512(x) != 0; }
INLINE floats fma(floats a, floats b, floats c) { return __builtin_ia32_vfmaddps512_mask(a, b, c, -1, 4); }
INLINE half_doubles fma(half_doubles a, half_doubles b, half_doubles c) {
  return __builtin_ia32_vfmaddpd512_mask(a, b, c, -1, 4);
}
#elif LANES == 8 && defined(__AVX2__)
#define X86_ROUND "vround"
INLINE bool any(bools x) { return __builtin_ia32_movmskps256((floats)x) != 0; }
#if __has_builtin(__builtin_elementwise_fma)
#define __builtin_ia32_vfmaddps256 __builtin_elementwise_fma
#define __builtin_ia32_vfmaddpd256 __builtin_elementwise_fma
#endif
INLINE floats fma(floats a, floats b, floats c) { return __builtin_ia32_vfmaddps256(a, b, c); }
INLINE half_doubles fma(half_doubles a, half_doubles b, half_doubles c) { return __builtin_ia32_vfmaddpd256(a, b, c); }
#endif

#ifdef X86_ROUND
#define UNARY(V, name, instruction)                \
  INLINE V name(V x) {                             \
    asm(instruction " %1, %0" : "=v"(x) : "v"(x)); \
    return x;                                      \
  }
#define BINARY(V, name, instruction)                           \
  INLINE V name(V a, V b) {                                    \
    asm(instruction " %2, %1, %0" : "=v"(a) : "v"(a), "v"(b)); \
    return a;                                                  \
  }
#define VECTOR_MATH(V, suffix)             \
  UNARY(V, sqrt, "vsqrt" suffix)           \
  UNARY(V, floor, X86_ROUND suffix " $9,") \
  UNARY(V, rint, X86_ROUND suffix " $8,")  \
  BINARY(V, lesser, "vmin" suffix)         \
  BINARY(V, greater, "vmax" suffix)
BINARY(half_ulongs, multiply_low_words, "vpmuludq")
#else
#define BY_LANE(x, value)                                           \
  for (uint k = 0; k < sizeof(x) / sizeof(x[0]); ++k) x[k] = value; \
  return x;
#define VECTOR_MATH(V, suffix)                                                                                \
  INLINE V sqrt(V x){BY_LANE(x, sqrt(x[k]))} INLINE V floor(V x){BY_LANE(x, floor(x[k]))} INLINE V rint(V x){ \
      BY_LANE(x, rint(x[k]))} INLINE V                                                                        \
  fma(V a, V b, V c) {                                                                                        \
    BY_LANE(a, fma(a[k], b[k], c[k]))                                                                         \
  }
INLINE half_ulongs multiply_low_words(half_ulongs a, half_ulongs b) { return (a & 0xffffffff) * (b & 0xffffffff); }
INLINE bool any(bools x) {
  int all = 0;
  for (int k = 0; k < LANES; ++k) all |= x[k];
  return all != 0;
}
#endif
VECTOR_MATH(floats, "ps")
VECTOR_MATH(half_doubles, "pd")

INLINE floats fabs(floats x) { return (floats)((uints)x & 0x7fffffff); }
INLINE half_doubles fabs(half_doubles x) { return (half_doubles)((half_ulongs)x & 0x7fffffffffffffff); }

#define ALTERNATE(k) (k % 2 ? LANES + k : k)
INLINE uints mul_hi(uints a, uints b) {
  const half_ulongs even = multiply_low_words((half_ulongs)a, (half_ulongs)b);
  const half_ulongs odd = multiply_low_words((half_ulongs)a >> 32, (half_ulongs)b >> 32);
  return (uints)__builtin_shufflevector((floats)(even >> 32), (floats)odd, EACH(ALTERNATE));
}

// Pairs.
#define PAIRED(Result, T, op) \
  INLINE Result operator op(T a, T b) { return {a.low op b.low, a.high op b.high}; }
#define PAIRED_CALL(T, name) \
  INLINE T name(T x) { return {name(x.low), name(x.high)}; }
// clang-format off
#define PAIRED_NUMBER(T)                                                                   \
  PAIRED(T, T, +) PAIRED(T, T, -) PAIRED(T, T, *)                                          \
  PAIRED(long_bools, T, <) PAIRED(long_bools, T, <=)                                       \
  PAIRED(long_bools, T, ==) PAIRED(long_bools, T, !=)                                      \
  INLINE T lesser(T a, T b) { return {lesser(a.low, b.low), lesser(a.high, b.high)}; }     \
  INLINE T greater(T a, T b) { return {greater(a.low, b.low), greater(a.high, b.high)}; }  \
  INLINE T select(long_bools test, T a, T b) {                                             \
    return {test.low < 0 ? a.low : b.low, test.high < 0 ? a.high : b.high};                \
  }                                                                                        \
  INLINE T select(bools test, T a, T b) { return select(long_bools WIDENED(test, half_longs), a, b); }
#define PAIRED_LOGIC(op)                                                                                          \
  PAIRED(ulongs, ulongs, op) PAIRED(long_bools, long_bools, op) INLINE bools operator op(long_bools a, bools b) { \
    return bools(a) op b;                                                                                         \
  }                                                                                                               \
  INLINE bools operator op(bools a, long_bools b) { return a op bools(b); }
PAIRED_NUMBER(doubles) PAIRED(doubles, doubles, /)
PAIRED_NUMBER(ulongs) PAIRED(ulongs, ulongs, <<) PAIRED(ulongs, ulongs, >>)
PAIRED_LOGIC(&) PAIRED_LOGIC(|) PAIRED_LOGIC(^)
PAIRED_CALL(doubles, fabs) PAIRED_CALL(doubles, sqrt) PAIRED_CALL(doubles, floor) PAIRED_CALL(doubles, rint)
INLINE doubles operator-(doubles x) { return {-x.low, -x.high}; }
// clang-format on
INLINE long_bools operator~(long_bools x) { return {~x.low, ~x.high}; }
INLINE bool any(long_bools x) { return any((bools)(x.low | x.high)); }
INLINE doubles fma(doubles a, doubles b, doubles c) { return {fma(a.low, b.low, c.low), fma(a.high, b.high, c.high)}; }

INLINE floats select(bools test, floats a, floats b) { return test < 0 ? a : b; }
INLINE ints select(bools test, ints a, ints b) { return test < 0 ? a : b; }
INLINE uints select(bools test, uints a, uints b) { return test < 0 ? a : b; }

// Conversions.
INLINE floats as_float(uints x) { return (floats)x; }
INLINE uints as_uint(floats x) { return (uints)x; }
INLINE doubles as_double(ulongs x) { return {(half_doubles)x.low, (half_doubles)x.high}; }
INLINE ulongs as_ulong(doubles x) { return {(half_ulongs)x.low, (half_ulongs)x.high}; }
INLINE floats to_float(ints x) { return __builtin_convertvector(x, floats); }
INLINE floats to_float(doubles x) { return JOINED(x, half_floats); }
INLINE doubles to_double(ints x) { return WIDENED(x, half_doubles); }
INLINE doubles to_double(floats x) { return WIDENED(x, half_doubles); }
INLINE ints to_int(floats x) { return __builtin_convertvector(x, ints); }
INLINE ints to_int(doubles x) { return JOINED(x, half_ints); }
INLINE ints to_int(uints x) { return (ints)x; }
INLINE uints to_uint(ints x) { return (uints)x; }
INLINE uints to_uint(ulongs x) { return (uints)NARROWED(x); }
INLINE ulongs to_ulong(uints x) { return WIDENED(x, half_ulongs); }

// Lanes and memory. Buffers are padded, so a span may be loaded whole even where some lanes are idle.
INLINE ints iota() { return ints{EACH(SAME)}; }
INLINE bools splat_bool(bool x) { return bools{} - int(x); }

INLINE void store_words(void* to, floats x, bools mask) {
#if LANES == 16 && defined(X86_ROUND)
  __builtin_ia32_storeups512_mask((float*)to, x, __builtin_ia32_cvtd2mask512(mask));
#else
  if (!any(~mask)) return (void)__builtin_memcpy(to, &x, sizeof x);
  // AVX2 has a masked store, but some CPUs take longer over it than over this.
  _Pragma("GCC unroll 16") for (int k = 0; k < LANES; ++k) if (mask[k])((float*)to)[k] = x[k];
#endif
}

// Whether the compiler can see that the high lanes are idle. It then drops all their work.
#define THE_LANE(k) mask[k]
template <class... Lane>
INLINE int any_of(Lane... lanes) {
  return (lanes | ...);
}
INLINE bool is_known_idle(bools mask) {
  const int active = any_of(HIGH(THE_LANE));
  return __builtin_constant_p(active) && active == 0;
}

#define SINGLE(f) \
  { EACH(f) }
#define PAIR(f)           \
  {                       \
    {LOW(f)}, { HIGH(f) } \
  }
#define THE_SCALAR(k) x
#define THE_ELEMENT(k) from[at[k]]
#define PUT_THE_ELEMENT(k) to[index[k]] = lanes[k]
#define LANE_ACCESS(T, V, BUILD)                                                                  \
  INLINE V splat_##T(T x) { return V BUILD(THE_SCALAR); }                                         \
  INLINE V insert(V x, int lane, T value) { return select(iota() == lane, splat_##T(value), x); } \
  INLINE V gather(const T* from, ints index, bools mask) {                                        \
    const ints at = index & mask;                                                                 \
    return V BUILD(THE_ELEMENT);                                                                  \
  }                                                                                               \
  INLINE void scatter(T* to, ints index, V x, bools mask) {                                       \
    T lanes[LANES];                                                                               \
    store(lanes, x);                                                                              \
    if (!any(~mask)) return (void)(EACH(PUT_THE_ELEMENT));                                        \
    for (int k = 0; k < LANES; ++k)                                                               \
      if (mask[k]) to[index[k]] = lanes[k];                                                       \
  }
#define SINGLE_ACCESS(T, V)                                                       \
  INLINE V load(const T* from) {                                                  \
    V x;                                                                          \
    __builtin_memcpy(&x, from, sizeof x);                                         \
    return x;                                                                     \
  }                                                                               \
  INLINE void store(T* to, V x) { __builtin_memcpy(to, &x, sizeof x); }           \
  INLINE void store(T* to, V x, bools mask) { store_words(to, (floats)x, mask); } \
  LANE_ACCESS(T, V, SINGLE)
#define DOUBLED(k) k, k
#define PAIR_ACCESS(T, V)                                                                                     \
  typedef half_##V unaligned_##V __attribute__((aligned(8), may_alias));                                      \
  INLINE V load(const T* from) { return {((const unaligned_##V*)from)[0], ((const unaligned_##V*)from)[1]}; } \
  INLINE void store(T* to, V x) { ((unaligned_##V*)to)[0] = x.low, ((unaligned_##V*)to)[1] = x.high; }        \
  INLINE void store(T* to, V x, bools mask) {                                                                 \
    store_words(to, (floats)x.low, __builtin_shufflevector(mask, mask, LOW(DOUBLED)));                        \
    if (!is_known_idle(mask))                                                                                 \
      store_words(to + LANES / 2, (floats)x.high, __builtin_shufflevector(mask, mask, HIGH(DOUBLED)));        \
  }                                                                                                           \
  LANE_ACCESS(T, V, PAIR)
// clang-format off
SINGLE_ACCESS(float, floats) SINGLE_ACCESS(int, ints) SINGLE_ACCESS(uint, uints)
PAIR_ACCESS(double, doubles) PAIR_ACCESS(ulong, ulongs)

// Lane k takes in lane k + apart, for apart = lanes / 2, ..., 1.
#define PARTNER(k) (k ^ lanes / 2)
template <int lanes, class V, class Combine>
INLINE auto fold(V x, Combine combine) {
  // clang-format on
  if constexpr (sizeof(V) > sizeof(floats)) {
    return fold<lanes / 2>(combine(x.low, x.high), combine);
  } else if constexpr (lanes == 1) {
    return x[0];
  } else if constexpr (sizeof(x[0]) == 8) {
    return fold<lanes / 2>(combine(x, (V)__builtin_shufflevector(x, x, LOW(PARTNER))), combine);
  } else {
    return fold<lanes / 2>(combine(x, (V)__builtin_shufflevector(x, x, EACH(PARTNER))), combine);
  }
}
