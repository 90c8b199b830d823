/* One register of AVX-512; see vector.h. */
#ifndef DX_BASE_SIMD_AVX512_H
#define DX_BASE_SIMD_AVX512_H

#include <immintrin.h>

#define PART_LANES 16
typedef __m512 part_float;
typedef __mmask16 part_mask;

VECTOR_OP part_float part_splat(float value) { return _mm512_set1_ps(value); }
VECTOR_OP part_float part_load(const float *from) { return _mm512_loadu_ps(from); }
VECTOR_OP void part_store(float *to, part_float a) { _mm512_storeu_ps(to, a); }
VECTOR_OP part_float part_fma(part_float a, part_float b, part_float c)
{
    return _mm512_fmadd_ps(a, b, c);
}
VECTOR_OP part_mask part_greater(part_float a, part_float b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_GT_OQ);
}
VECTOR_OP part_mask part_at_most(part_float a, part_float b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ);
}
VECTOR_OP part_float part_select(part_mask where, part_float then, part_float otherwise)
{
    return _mm512_mask_mov_ps(otherwise, where, then);
}
VECTOR_OP unsigned part_bits(part_mask mask) { return mask; }

#endif
