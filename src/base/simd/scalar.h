/* One register of plain C; see vector.h. */
#ifndef DX_BASE_SIMD_SCALAR_H
#define DX_BASE_SIMD_SCALAR_H

#include <math.h>

#define PART_LANES 1
typedef float part_float;
typedef unsigned part_mask;
typedef int32_t part_index;

VECTOR_OP part_float part_splat(float value) { return value; }
VECTOR_OP part_float part_load(const float *from) { return *from; }
VECTOR_OP void part_store(float *to, part_float a) { *to = a; }
VECTOR_OP part_float part_fma(part_float a, part_float b, part_float c) { return fmaf(a, b, c); }
VECTOR_OP part_mask part_greater(part_float a, part_float b) { return a > b; }
VECTOR_OP part_mask part_at_most(part_float a, part_float b) { return a <= b; }
VECTOR_OP part_float part_select(part_mask where, part_float then, part_float otherwise)
{
    return where ? then : otherwise;
}
VECTOR_OP unsigned part_bits(part_mask mask) { return mask; }
VECTOR_OP part_float part_min(part_float a, part_float b) { return a < b ? a : b; }
VECTOR_OP part_float part_max(part_float a, part_float b) { return a > b ? a : b; }
VECTOR_OP part_float part_sqrt(part_float a) { return sqrtf(a); }
VECTOR_OP part_float part_load_shorts(const uint16_t *from) { return *from; }
VECTOR_OP part_float part_load_bytes(const uint8_t *from) { return *from; }
VECTOR_OP part_index part_truncate(part_float a) { return (part_index)a; }
VECTOR_OP part_index part_step(part_mask where, part_index at, int32_t step)
{
    return where ? at + step : at;
}
VECTOR_OP part_float part_permute(const float *table, size_t size, part_index at)
{
    (void)size;
    return table[at];
}
VECTOR_OP part_float part_load_every_other(const float *from, int odd) { return from[odd]; }

#endif
