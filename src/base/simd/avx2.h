/* One register of AVX2; see vector.h. */
#ifndef DX_BASE_SIMD_AVX2_H
#define DX_BASE_SIMD_AVX2_H

#include <immintrin.h>

#define PART_LANES 8
typedef __m256 part_float;
typedef __m256 part_mask;

VECTOR_OP part_float part_splat(float value) { return _mm256_set1_ps(value); }
VECTOR_OP part_float part_load(const float *from) { return _mm256_loadu_ps(from); }
VECTOR_OP void part_store(float *to, part_float a) { _mm256_storeu_ps(to, a); }
VECTOR_OP part_float part_fma(part_float a, part_float b, part_float c)
{
    return _mm256_fmadd_ps(a, b, c);
}
VECTOR_OP part_mask part_greater(part_float a, part_float b)
{
    return _mm256_cmp_ps(a, b, _CMP_GT_OQ);
}
VECTOR_OP part_mask part_at_most(part_float a, part_float b)
{
    return _mm256_cmp_ps(a, b, _CMP_LE_OQ);
}
VECTOR_OP part_float part_select(part_mask where, part_float then, part_float otherwise)
{
    return _mm256_blendv_ps(otherwise, then, where);
}
VECTOR_OP unsigned part_bits(part_mask mask) { return (unsigned)_mm256_movemask_ps(mask); }

#endif
