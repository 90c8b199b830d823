/* The vocabulary of a *.kernel.c file: vectors of DX_LANES floats on every instruction set.
 *
 * Each instruction set supplies the operations on one of its registers, a `part`, and a vector is
 * as many parts as it takes. Lanes and rounding are the same everywhere, so results are too. */
#ifndef DX_BASE_SIMD_VECTOR_H
#define DX_BASE_SIMD_VECTOR_H

#include "base/simd/lanes.h"

#include <stdint.h>

/* Plain C keeps its loops over the lanes: unrolled, they take minutes to compile. */
#ifdef DX_ISA_scalar
#define VECTOR_OP static inline
#define UNROLLED _Pragma("GCC unroll 1")
#else
#define VECTOR_OP static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#endif

#if defined(DX_ISA_avx512)
#include "base/simd/avx512.h"
#elif defined(DX_ISA_avx2)
#include "base/simd/avx2.h"
#elif defined(DX_ISA_neon)
#include "base/simd/neon.h"
#else
#include "base/simd/scalar.h"
#endif

#define PARTS (DX_LANES / PART_LANES)
#define EACH(i, count)                                                                             \
    UNROLLED                                                                                       \
    for (size_t i = 0; i < (count); i++)
#define EACH_PART                                                                                  \
    UNROLLED                                                                                       \
    for (size_t p = 0; p < PARTS; p++)

typedef struct vfloat {
    part_float part[PARTS];
} vfloat;

/* A truth for each lane. */
typedef struct vmask {
    part_mask part[PARTS];
} vmask;

/* A place in a table for each lane. (vindex){0} is the first. */
typedef struct vindex {
    part_index part[PARTS];
} vindex;

VECTOR_OP vfloat v_splat(float value)
{
    vfloat out;
    EACH_PART out.part[p] = part_splat(value);
    return out;
}

VECTOR_OP vfloat v_load(const float *from)
{
    vfloat out;
    EACH_PART out.part[p] = part_load(from + p * PART_LANES);
    return out;
}

VECTOR_OP void v_store(float *to, vfloat a)
{
    EACH_PART part_store(to + p * PART_LANES, a.part[p]);
}

/* The same value, kept in a register: gcc would rather load it again for each use. */
VECTOR_OP vfloat v_hold(vfloat a)
{
#if defined(DX_ISA_avx512)
    __asm__("" : "+v"(a.part[0]));
#endif
    return a;
}

/* Parts are the compiler's own vector types, so C's operators work on them. */
#define LANEWISE(name, operator)                                                                   \
    VECTOR_OP vfloat name(vfloat a, vfloat b)                                                      \
    {                                                                                              \
        EACH_PART a.part[p] = a.part[p] operator b.part[p];                                        \
        return a;                                                                                  \
    }
LANEWISE(v_add, +)
LANEWISE(v_subtract, -)
LANEWISE(v_multiply, *)
LANEWISE(v_divide, /)

/* a * b + c, rounded once. */
VECTOR_OP vfloat v_fma(vfloat a, vfloat b, vfloat c)
{
    EACH_PART c.part[p] = part_fma(a.part[p], b.part[p], c.part[p]);
    return c;
}

/* Comparisons are false where either side is NaN. */
VECTOR_OP vmask v_greater(vfloat a, vfloat b)
{
    vmask out;
    EACH_PART out.part[p] = part_greater(a.part[p], b.part[p]);
    return out;
}

VECTOR_OP vmask v_at_most(vfloat a, vfloat b)
{
    vmask out;
    EACH_PART out.part[p] = part_at_most(a.part[p], b.part[p]);
    return out;
}

VECTOR_OP vfloat v_select(vmask where, vfloat then, vfloat otherwise)
{
    EACH_PART then.part[p] = part_select(where.part[p], then.part[p], otherwise.part[p]);
    return then;
}

/* Lane i is bit i. */
VECTOR_OP uint16_t v_bits(vmask mask)
{
    unsigned bits = 0;
    EACH_PART bits |= part_bits(mask.part[p]) << (p * PART_LANES);
    return (uint16_t)bits;
}

/* a < b ? a : b and a > b ? a : b, so both give b where either is NaN. */
VECTOR_OP vfloat v_min(vfloat a, vfloat b)
{
    EACH_PART a.part[p] = part_min(a.part[p], b.part[p]);
    return a;
}

VECTOR_OP vfloat v_max(vfloat a, vfloat b)
{
    EACH_PART a.part[p] = part_max(a.part[p], b.part[p]);
    return a;
}

VECTOR_OP vfloat v_sqrt(vfloat a)
{
    EACH_PART a.part[p] = part_sqrt(a.part[p]);
    return a;
}

VECTOR_OP vfloat v_load_bytes(const uint8_t *from)
{
    vfloat out;
    EACH_PART out.part[p] = part_load_bytes(from + p * PART_LANES);
    return out;
}

VECTOR_OP vfloat v_load_shorts(const uint16_t *from)
{
    vfloat out;
    EACH_PART out.part[p] = part_load_shorts(from + p * PART_LANES);
    return out;
}

/* Truncates values in 0..255. */
VECTOR_OP void v_store_bytes(uint8_t *to, vfloat a)
{
    float lanes[DX_LANES];
    v_store(lanes, a);
    for (size_t lane = 0; lane < DX_LANES; lane++)
        to[lane] = (uint8_t)(int)lanes[lane];
}

VECTOR_OP vindex v_load_indices(const uint32_t *from)
{
    vindex out;
    EACH_PART __builtin_memcpy(&out.part[p], from + p * PART_LANES, sizeof(part_index));
    return out;
}

/* where ? at + step : at */
VECTOR_OP vindex v_step(vmask where, vindex at, int32_t step)
{
    EACH_PART at.part[p] = part_step(where.part[p], at.part[p], step);
    return at;
}

/* table[at]. `size` is a constant power of two of at least 8, and all of it may be read. */
VECTOR_OP vfloat v_permute(const float *table, size_t size, vindex at)
{
    vfloat out;
    EACH_PART out.part[p] = part_permute(table, size, at.part[p]);
    return out;
}

/* from[at], among at most 2 * DX_LANES floats. Nothing past them is read. */
VECTOR_OP vfloat v_pick(const float *from, size_t count, vindex at)
{
#if defined(DX_ISA_avx512)
    return (vfloat){{part_pick(from, count, at.part[0])}};
#else
    (void)count;
    return v_permute(from, SIZE_MAX, at);
#endif
}

/* v_permute, at places held as floats. */
VECTOR_OP vfloat v_lookup(const float *table, size_t size, vfloat index)
{
    EACH_PART index.part[p] = part_permute(table, size, part_truncate(index.part[p]));
    return index;
}

/* Adds the lanes, halves first. */
VECTOR_OP float v_sum(vfloat a)
{
    typedef float quarter __attribute__((vector_size(DX_LANES / 4 * sizeof(float))));
    quarter quarters[4];
    __builtin_memcpy(quarters, &a, sizeof a);
    quarter sum = (quarters[0] + quarters[2]) + (quarters[1] + quarters[3]);
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

/* The even (0) or odd (1) ones of 2 * DX_LANES floats. */
VECTOR_OP vfloat v_load_every_other(const float *from, int odd)
{
    vfloat out;
    EACH_PART out.part[p] = part_load_every_other(from + 2 * p * PART_LANES, odd);
    return out;
}

/* Writes first + lane for each true lane, and returns how many. `to` has room for DX_LANES. */
VECTOR_OP size_t v_list(vmask mask, uint32_t first, uint32_t *to)
{
    unsigned bits = v_bits(mask);
#if defined(DX_ISA_avx512)
    __m512i lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    lanes = _mm512_add_epi32(lanes, _mm512_set1_epi32((int)first));
    _mm512_storeu_si512(to, _mm512_maskz_compress_epi32((__mmask16)bits, lanes));
#else
    for (unsigned left = bits; left; left &= left - 1)
        *to++ = first + (uint32_t)__builtin_ctz(left);
#endif
    return (size_t)__builtin_popcount(bits);
}

#endif
