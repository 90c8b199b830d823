/* One register of NEON; see vector.h. */
#ifndef DX_BASE_SIMD_NEON_H
#define DX_BASE_SIMD_NEON_H

#include <arm_neon.h>

#define PART_LANES 4
typedef float32x4_t part_float;
typedef uint32x4_t part_mask;
typedef uint32x4_t part_index;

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
VECTOR_OP part_float part_min(part_float a, part_float b)
{
    return vbslq_f32(vcltq_f32(a, b), a, b);
}
VECTOR_OP part_float part_max(part_float a, part_float b)
{
    return vbslq_f32(vcgtq_f32(a, b), a, b);
}
VECTOR_OP part_float part_sqrt(part_float a) { return vsqrtq_f32(a); }
VECTOR_OP part_float part_load_shorts(const uint16_t *from)
{
    return vcvtq_f32_u32(vmovl_u16(vld1_u16(from)));
}
VECTOR_OP part_float part_load_bytes(const uint8_t *from)
{
    return vcvtq_f32_u32((uint32x4_t){from[0], from[1], from[2], from[3]});
}
VECTOR_OP part_index part_truncate(part_float a) { return vcvtq_u32_f32(a); }
VECTOR_OP part_index part_step(part_mask where, part_index at, int32_t step)
{
    return at + (where & vdupq_n_u32((uint32_t)step));
}
VECTOR_OP part_float part_permute(const float *table, size_t size, part_index at)
{
    (void)size;
    return (part_float){table[at[0]], table[at[1]], table[at[2]], table[at[3]]};
}
VECTOR_OP part_float part_load_every_other(const float *from, int odd)
{
    return vld2q_f32(from).val[odd];
}

#endif
