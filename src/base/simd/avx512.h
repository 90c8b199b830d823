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
VECTOR_OP part_float part_min(part_float a, part_float b) { return _mm512_min_ps(a, b); }
VECTOR_OP part_float part_max(part_float a, part_float b) { return _mm512_max_ps(a, b); }
VECTOR_OP part_float part_sqrt(part_float a) { return _mm512_sqrt_ps(a); }
VECTOR_OP part_float part_load_shorts(const uint16_t *from)
{
    return _mm512_cvtepi32_ps(_mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)from)));
}
VECTOR_OP part_float part_load_bytes(const uint8_t *from)
{
    return _mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)from)));
}

/* Permuting registers is several times as fast as gathering from memory. */
VECTOR_OP part_float part_lookup_64(const float *table, __m512i at)
{
    part_float low = _mm512_permutex2var_ps(part_load(table), at, part_load(table + 16));
    part_float high = _mm512_permutex2var_ps(part_load(table + 32), at, part_load(table + 48));
    return part_select(_mm512_test_epi32_mask(at, _mm512_set1_epi32(32)), high, low);
}
VECTOR_OP part_float part_lookup(const float *table, size_t size, part_float index)
{
    __m512i at = _mm512_cvttps_epi32(index);
    if (size <= 8)
        return _mm512_permutexvar_ps(at, _mm512_castps256_ps512(_mm256_loadu_ps(table)));
    if (size <= 16)
        return _mm512_permutexvar_ps(at, part_load(table));
    if (size <= 32)
        return _mm512_permutex2var_ps(part_load(table), at, part_load(table + 16));
    if (size <= 64)
        return part_lookup_64(table, at);
    if (size > 128)
        return _mm512_i32gather_ps(at, table, sizeof(float));
    return part_select(_mm512_test_epi32_mask(at, _mm512_set1_epi32(64)),
                       part_lookup_64(table + 64, at), part_lookup_64(table, at));
}
VECTOR_OP part_float part_load_every_other(const float *from, int odd)
{
    __m512i even = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    return _mm512_permutex2var_ps(part_load(from), _mm512_add_epi32(even, _mm512_set1_epi32(odd)),
                                  part_load(from + 16));
}

#endif
