/* The vocabulary of a *.kernel.c file: vectors of DX_LANES floats on every instruction set.
 *
 * Each instruction set supplies the operations on one of its registers, a `part`, and a vector is
 * as many parts as it takes. Lanes and rounding are the same everywhere, so results are too. */
#ifndef DX_BASE_SIMD_VECTOR_H
#define DX_BASE_SIMD_VECTOR_H

#include "base/simd/lanes.h"

#include <stdint.h>

#define VECTOR_OP static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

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
#define EACH_PART UNROLLED for (size_t p = 0; p < PARTS; p++)

typedef struct vfloat {
    part_float part[PARTS];
} vfloat;

/* A truth for each lane. */
typedef struct vmask {
    part_mask part[PARTS];
} vmask;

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

#endif
