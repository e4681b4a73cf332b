/* `wide` is ANIMA_LANES floats, with the usual arithmetic operators; `mask` is as many truths.
 * This is the only file that knows an instruction set. Each primitive is correctly rounded or
 * exact, and min and max are compare-then-select, so every width agrees to the bit.
 * load_fours and store_fours move each four lanes to or from a place `step` floats after the last.
 */
#ifndef ANIMA_RUNTIME_WIDE_H
#define ANIMA_RUNTIME_WIDE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define WIDE_INLINE static inline __attribute__((always_inline))

/* clang-format off */
#if ANIMA_LANES == 16
#include <immintrin.h>
typedef __m512 wide;
typedef __mmask16 mask;
WIDE_INLINE wide splat(float x) { return _mm512_set1_ps(x); }
WIDE_INLINE mask less(wide a, wide b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }
WIDE_INLINE mask at_most(wide a, wide b) { return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ); }
WIDE_INLINE mask equal(wide a, wide b) { return _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ); }
WIDE_INLINE unsigned bits_of(mask m) { return m; }
WIDE_INLINE wide pick(mask m, wide yes, wide no) { return _mm512_mask_blend_ps(m, no, yes); }
WIDE_INLINE wide least(wide a, wide b) { return _mm512_min_ps(a, b); }
WIDE_INLINE wide most(wide a, wide b) { return _mm512_max_ps(a, b); }
WIDE_INLINE wide magnitude(wide a) { return _mm512_abs_ps(a); }
WIDE_INLINE wide root_of(wide a) { return _mm512_sqrt_ps(a); }
WIDE_INLINE mask mask_of(unsigned bits) { return (mask)bits; }
WIDE_INLINE wide load_fours(const float *at, size_t step)
{
    __m512 fours = _mm512_insertf32x4(_mm512_castps128_ps512(_mm_loadu_ps(at)), _mm_loadu_ps(at + step), 1);
    fours = _mm512_insertf32x4(fours, _mm_loadu_ps(at + 2 * step), 2);
    return _mm512_insertf32x4(fours, _mm_loadu_ps(at + 3 * step), 3);
}
WIDE_INLINE void store_fours(float *at, size_t step, wide fours)
{
    _mm_storeu_ps(at, _mm512_castps512_ps128(fours));
    _mm_storeu_ps(at + step, _mm512_extractf32x4_ps(fours, 1));
    _mm_storeu_ps(at + 2 * step, _mm512_extractf32x4_ps(fours, 2));
    _mm_storeu_ps(at + 3 * step, _mm512_extractf32x4_ps(fours, 3));
}

#elif ANIMA_LANES == 8
#include <immintrin.h>
typedef __m256 wide;
typedef __m256 mask;
WIDE_INLINE wide splat(float x) { return _mm256_set1_ps(x); }
WIDE_INLINE mask less(wide a, wide b) { return _mm256_cmp_ps(a, b, _CMP_LT_OQ); }
WIDE_INLINE mask at_most(wide a, wide b) { return _mm256_cmp_ps(a, b, _CMP_LE_OQ); }
WIDE_INLINE mask equal(wide a, wide b) { return _mm256_cmp_ps(a, b, _CMP_EQ_OQ); }
WIDE_INLINE unsigned bits_of(mask m) { return (unsigned)_mm256_movemask_ps(m); }
WIDE_INLINE wide pick(mask m, wide yes, wide no) { return _mm256_blendv_ps(no, yes, m); }
WIDE_INLINE wide least(wide a, wide b) { return _mm256_min_ps(a, b); }
WIDE_INLINE wide most(wide a, wide b) { return _mm256_max_ps(a, b); }
WIDE_INLINE wide magnitude(wide a) { return _mm256_andnot_ps(splat(-0.0F), a); }
WIDE_INLINE wide root_of(wide a) { return _mm256_sqrt_ps(a); }
WIDE_INLINE mask mask_of(unsigned bits)
{
    __m256i each = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
    return (mask)_mm256_cmpeq_epi32(_mm256_and_si256(_mm256_set1_epi32((int)bits), each), each);
}
WIDE_INLINE wide load_fours(const float *at, size_t step) { return _mm256_loadu2_m128(at + step, at); }
WIDE_INLINE void store_fours(float *at, size_t step, wide fours) { _mm256_storeu2_m128(at + step, at, fours); }

#elif ANIMA_LANES == 4 /* SSE2, NEON, or whatever the compiler has */
typedef float wide __attribute__((vector_size(16)));
typedef int32_t mask __attribute__((vector_size(16)));
WIDE_INLINE wide splat(float x) { return (wide){x, x, x, x}; }
WIDE_INLINE mask less(wide a, wide b) { return a < b; }
WIDE_INLINE mask at_most(wide a, wide b) { return a <= b; }
WIDE_INLINE mask equal(wide a, wide b) { return a == b; }
WIDE_INLINE unsigned bits_of(mask m) { return (m[0] & 1) | (m[1] & 2) | (m[2] & 4) | (m[3] & 8); }
WIDE_INLINE wide pick(mask m, wide yes, wide no) { return (wide)((m & (mask)yes) | (~m & (mask)no)); }
WIDE_INLINE wide least(wide a, wide b) { return pick(a < b, a, b); }
WIDE_INLINE wide most(wide a, wide b) { return pick(a > b, a, b); }
WIDE_INLINE wide magnitude(wide a) { return (wide)((mask)a & INT32_MAX); }
WIDE_INLINE wide root_of(wide a) { return (wide){sqrtf(a[0]), sqrtf(a[1]), sqrtf(a[2]), sqrtf(a[3])}; }
WIDE_INLINE mask mask_of(unsigned bits) { return ((mask){1, 2, 4, 8} & (int32_t)bits) != 0; }
WIDE_INLINE wide load_fours(const float *at, size_t step) { (void)step; return (wide){at[0], at[1], at[2], at[3]}; }
WIDE_INLINE void store_fours(float *at, size_t step, wide fours) { (void)step; memcpy(at, &fours, sizeof fours); }

#elif ANIMA_LANES == 1
typedef float wide;
typedef bool mask;
WIDE_INLINE wide splat(float x) { return x; }
WIDE_INLINE mask less(wide a, wide b) { return a < b; }
WIDE_INLINE mask at_most(wide a, wide b) { return a <= b; }
WIDE_INLINE mask equal(wide a, wide b) { return a == b; }
WIDE_INLINE unsigned bits_of(mask m) { return m; }
WIDE_INLINE wide pick(mask m, wide yes, wide no) { return m ? yes : no; }
WIDE_INLINE wide least(wide a, wide b) { return a < b ? a : b; }
WIDE_INLINE wide most(wide a, wide b) { return a > b ? a : b; }
WIDE_INLINE wide magnitude(wide a) { return fabsf(a); }
WIDE_INLINE wide root_of(wide a) { return sqrtf(a); }
WIDE_INLINE mask mask_of(unsigned bits) { return bits & 1; }
#endif
/* clang-format on */

#define ALL_LANES ((1U << ANIMA_LANES) - 1)

/* Unlike memcpy, a store of this type is known to change nothing but floats. */
#if ANIMA_LANES == 1
typedef float floats;
#else
typedef float floats __attribute__((vector_size(sizeof(wide)), aligned(sizeof(float))));
#endif

WIDE_INLINE wide load(const float *from)
{
    return *(const floats *)from;
}

WIDE_INLINE void store(float *to, wide value)
{
    *(floats *)to = value;
}

/* A NaN becomes `low`. */
WIDE_INLINE wide clamp(wide x, wide low, wide high)
{
    return least(most(x, low), high);
}

/* As anima_mix. */
WIDE_INLINE wide mix(wide a, wide b, wide weight)
{
    return pick(equal(weight, splat(1)), b, a + (b - a) * weight);
}

#endif
