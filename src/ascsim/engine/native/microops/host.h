// All that is specific to a host architecture: which instruction sets there are, and the few vector
// operations that the compilers' vector extensions lack or do badly.
#pragma once
#include "formats.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#if defined(__AVX512F__)
#define ASCSIM_SET avx512
#include <immintrin.h>
#elif defined(__AVX2__)
#define ASCSIM_SET avx2
#include <immintrin.h>
#else
#define ASCSIM_SET portable
#if defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif
#endif

namespace ascsim::microops {

struct InstructionSet {
    const char* name;
    bool (*available)();
    void (*install)(Kernels&);
};

ASCSIM_DECLARE_KERNELS(portable)

#if defined(__x86_64__)
ASCSIM_DECLARE_KERNELS(avx2)
ASCSIM_DECLARE_KERNELS(avx512)

// Whether the CPU has AVX2, FMA, F16C and these features of leaf 7, and the system saves these registers.
// (__builtin_cpu_supports finds nothing when zig links the library.)
inline bool Supports(unsigned features, unsigned saved_state) {
    constexpr unsigned kBasics = bit_OSXSAVE | bit_FMA | bit_F16C;
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || (c & kBasics) != kBasics) return false;
    features |= bit_AVX2;
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d) || (b & features) != features) return false;
    asm volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    return (a & saved_state) == saved_state;
}

inline bool HasAvx2() { return Supports(0, 0x06); }
inline bool HasAvx512() { return Supports(bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL, 0xE6); }
#endif

// Slowest first. engine/build.py has each one's compiler flags.
constexpr InstructionSet kInstructionSets[] = {
    {"portable", [] { return true; }, portable::Install},
#if defined(__x86_64__)
    {"avx2", HasAvx2, avx2::Install},
    {"avx512", HasAvx512, avx512::Install},
#endif
};

namespace ASCSIM_SET {

#if defined(__AVX512F__)
constexpr int kLanes = 16, kRegisters = 32;
#elif defined(__AVX2__)
constexpr int kLanes = 8, kRegisters = 16;
#elif defined(__aarch64__)
constexpr int kLanes = 4, kRegisters = 32;
#else
constexpr int kLanes = 4, kRegisters = 16;
#endif

template <class T, int kCount>
struct VectorOf {
    typedef T type __attribute__((vector_size(sizeof(T) * kCount)));
};
template <class T, int kCount = kLanes>
using Vector = typename VectorOf<T, kCount>::type;

// A cast between these keeps the bits.
using Floats = Vector<float>;
using Ints = Vector<int32_t>;
using Words = Vector<uint32_t>;

// Extend reads narrow integers into lanes, and Truncate writes the lanes' low bits. DotPairs multiplies
// int16 and adds neighbouring products.
#if defined(__AVX512F__)

// The masked forms spare GCC 12 a false warning about the plain ones.
constexpr __mmask16 kAll = 0xFFFF;

ASCSIM_INLINE Floats Fma(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
ASCSIM_INLINE Floats Sqrt(Floats x) { return _mm512_maskz_sqrt_ps(kAll, x); }
ASCSIM_INLINE Ints DotPairs(Ints a, Ints b) { return Ints(_mm512_madd_epi16(__m512i(a), __m512i(b))); }
ASCSIM_INLINE bool Any(Ints mask) { return _mm512_test_epi32_mask(__m512i(mask), __m512i(mask)); }

#define ASCSIM_HOST_HAS_HALVES
ASCSIM_INLINE Floats ReadHalves(const uint8_t* from) {
    return _mm512_maskz_cvtph_ps(kAll, Read<__m256i>(from));
}
ASCSIM_INLINE void WriteHalves(uint8_t* to, Floats x) { Write(to, _mm512_maskz_cvtps_ph(kAll, x, 0)); }

template <int kSize, bool kSigned>
ASCSIM_INLINE Ints Extend(const uint8_t* from) {
    if (kSize == 1 && kSigned) return Ints(_mm512_maskz_cvtepi8_epi32(kAll, Read<__m128i>(from)));
    if (kSize == 1) return Ints(_mm512_maskz_cvtepu8_epi32(kAll, Read<__m128i>(from)));
    if (kSigned) return Ints(_mm512_maskz_cvtepi16_epi32(kAll, Read<__m256i>(from)));
    return Ints(_mm512_maskz_cvtepu16_epi32(kAll, Read<__m256i>(from)));
}

template <int kSize>
ASCSIM_INLINE void Truncate(uint8_t* to, Ints x) {
    if (kSize == 1) Write(to, _mm512_maskz_cvtepi32_epi8(kAll, __m512i(x)));
    if (kSize == 2) Write(to, _mm512_maskz_cvtepi32_epi16(kAll, __m512i(x)));
}

#elif defined(__AVX2__)

ASCSIM_INLINE Floats Fma(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
ASCSIM_INLINE Floats Sqrt(Floats x) { return _mm256_sqrt_ps(x); }
ASCSIM_INLINE Ints DotPairs(Ints a, Ints b) { return Ints(_mm256_madd_epi16(__m256i(a), __m256i(b))); }
ASCSIM_INLINE bool Any(Ints mask) { return _mm256_movemask_ps(Floats(mask)); }

#define ASCSIM_HOST_HAS_HALVES
ASCSIM_INLINE Floats ReadHalves(const uint8_t* from) { return _mm256_cvtph_ps(Read<__m128i>(from)); }
ASCSIM_INLINE void WriteHalves(uint8_t* to, Floats x) { Write(to, _mm256_cvtps_ph(x, 0)); }

template <int kSize, bool kSigned>
ASCSIM_INLINE Ints Extend(const uint8_t* from) {
    const __m128i x = kSize == 1 ? _mm_cvtsi64_si128(Read<int64_t>(from)) : Read<__m128i>(from);
    if (kSize == 1) return Ints(kSigned ? _mm256_cvtepi8_epi32(x) : _mm256_cvtepu8_epi32(x));
    return Ints(kSigned ? _mm256_cvtepi16_epi32(x) : _mm256_cvtepu16_epi32(x));
}

template <int kSize>
ASCSIM_INLINE void Truncate(uint8_t* to, Ints x) {
    const __m256i low = __m256i(x & (kSize == 1 ? 0xFF : 0xFFFF));
    const __m128i halves = _mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1));
    if (kSize == 1) Write(to, _mm_cvtsi128_si64(_mm_packus_epi16(halves, halves)));
    if (kSize == 2) Write(to, halves);
}

#else

#if defined(__aarch64__)
ASCSIM_INLINE Floats Fma(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
ASCSIM_INLINE Floats Sqrt(Floats x) { return vsqrtq_f32(x); }

ASCSIM_INLINE Ints DotPairs(Ints a, Ints b) {
    const int16x8_t x = vreinterpretq_s16_s32(a), y = vreinterpretq_s16_s32(b);
    return vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
}

#define ASCSIM_HOST_HAS_HALVES
ASCSIM_INLINE Floats ReadHalves(const uint8_t* from) { return vcvt_f32_f16(Read<float16x4_t>(from)); }
ASCSIM_INLINE void WriteHalves(uint8_t* to, Floats x) { Write(to, vcvt_f16_f32(x)); }
#else
inline Floats Fma(Floats a, Floats b, Floats c) {
    for (int i = 0; i < kLanes; ++i) c[i] = __builtin_fmaf(a[i], b[i], c[i]);
    return c;
}

ASCSIM_INLINE Floats Sqrt(Floats x) {
    for (int i = 0; i < kLanes; ++i) x[i] = __builtin_sqrtf(x[i]);
    return x;
}

ASCSIM_INLINE Ints DotPairs(Ints a, Ints b) {
#if defined(__SSE2__)
    return Ints(_mm_madd_epi16(__m128i(a), __m128i(b)));
#else
    return (Ints(Words(a) << 16) >> 16) * (Ints(Words(b) << 16) >> 16) + (a >> 16) * (b >> 16);
#endif
}
#endif

ASCSIM_INLINE bool Any(Ints mask) { return mask[0] | mask[1] | mask[2] | mask[3]; }

template <int kSize, bool kSigned>
ASCSIM_INLINE Ints Extend(const uint8_t* from) {
    if (kSize == 1 && kSigned) return __builtin_convertvector(Read<Vector<int8_t> >(from), Ints);
    if (kSize == 1) return __builtin_convertvector(Read<Vector<uint8_t> >(from), Ints);
    if (kSigned) return __builtin_convertvector(Read<Vector<int16_t> >(from), Ints);
    return __builtin_convertvector(Read<Vector<uint16_t> >(from), Ints);
}

template <int kSize>
ASCSIM_INLINE void Truncate(uint8_t* to, Ints x) {
    if (kSize == 1) Write(to, __builtin_convertvector(x, Vector<uint8_t>));
    if (kSize == 2) Write(to, __builtin_convertvector(x, Vector<uint16_t>));
}

#endif

}  // namespace ASCSIM_SET
}  // namespace ascsim::microops
