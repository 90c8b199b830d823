/* One register of NEON; see vector.h. */
#ifndef DX_BASE_SIMD_NEON_H
#define DX_BASE_SIMD_NEON_H

#include <arm_neon.h>

#define PART_LANES 4
typedef float32x4_t part_float;
typedef uint32x4_t part_mask;

VECTOR_OP part_float part_splat(float value) { return vdupq_n_f32(value); }
VECTOR_OP part_float part_load(const float *from) { return vld1q_f32(from); }
VECTOR_OP void part_store(float *to, part_float a) { vst1q_f32(to, a); }
VECTOR_OP part_float part_fma(part_float a, part_float b, part_float c)
{
    return vfmaq_f32(c, a, b);
}
VECTOR_OP part_mask part_greater(part_float a, part_float b) { return vcgtq_f32(a, b); }
VECTOR_OP part_mask part_at_most(part_float a, part_float b) { return vcleq_f32(a, b); }
VECTOR_OP part_float part_select(part_mask where, part_float then, part_float otherwise)
{
    return vbslq_f32(where, then, otherwise);
}
VECTOR_OP unsigned part_bits(part_mask mask)
{
    return vaddvq_u32(vandq_u32(mask, (uint32x4_t){1, 2, 4, 8}));
}

#endif
