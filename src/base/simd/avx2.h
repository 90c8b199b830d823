/* One register of AVX2; see vector.h. */
#ifndef DX_BASE_SIMD_AVX2_H
#define DX_BASE_SIMD_AVX2_H

#include <immintrin.h>

#define PART_LANES 8
typedef __m256 part_float;
typedef __m256 part_mask;
typedef __m256i part_index;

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
VECTOR_OP part_float part_min(part_float a, part_float b) { return _mm256_min_ps(a, b); }
VECTOR_OP part_float part_max(part_float a, part_float b) { return _mm256_max_ps(a, b); }
VECTOR_OP part_float part_sqrt(part_float a) { return _mm256_sqrt_ps(a); }
VECTOR_OP part_float part_load_shorts(const uint16_t *from)
{
    return _mm256_cvtepi32_ps(_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)from)));
}
VECTOR_OP part_float part_load_bytes(const uint8_t *from)
{
    return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)from)));
}
VECTOR_OP part_index part_truncate(part_float a) { return _mm256_cvttps_epi32(a); }
VECTOR_OP part_index part_step(part_mask where, part_index at, int32_t step)
{
    return _mm256_add_epi32(at, _mm256_castps_si256(where) & _mm256_set1_epi32(step));
}
VECTOR_OP part_float part_permute(const float *table, size_t size, part_index at)
{
    return size <= 8 ? _mm256_permutevar8x32_ps(part_load(table), at)
                     : _mm256_i32gather_ps(table, at, sizeof(float));
}
VECTOR_OP part_float part_load_every_other(const float *from, int odd)
{
    part_float low = part_load(from);
    part_float high = part_load(from + 8);
    part_float mixed =
        odd ? _mm256_shuffle_ps(low, high, 0xdd) : _mm256_shuffle_ps(low, high, 0x88);
    return _mm256_castpd_ps(_mm256_permute4x64_pd(_mm256_castps_pd(mixed), 0xd8));
}

#endif
