/* One register of AVX-512; see vector.h. */
#ifndef DX_BASE_SIMD_AVX512_H
#define DX_BASE_SIMD_AVX512_H

#include <immintrin.h>

#define PART_LANES 16
typedef __m512 part_float;
typedef __mmask16 part_mask;
typedef __m512i part_index;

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

VECTOR_OP part_index part_truncate(part_float a) { return _mm512_cvttps_epi32(a); }
VECTOR_OP part_index part_step(part_mask where, part_index at, int32_t step)
{
    return _mm512_mask_add_epi32(at, where, at, _mm512_set1_epi32(step));
}

/* Permuting registers is several times as fast as gathering from memory. */
VECTOR_OP part_float part_permute_32(const float *table, part_index at)
{
    return _mm512_permutex2var_ps(part_load(table), at, part_load(table + 16));
}
#define PERMUTE_BY_HALVES(size, half)                                                              \
    VECTOR_OP part_float part_permute_##size(const float *table, part_index at)                    \
    {                                                                                              \
        return part_select(_mm512_test_epi32_mask(at, _mm512_set1_epi32(half)),                    \
                           part_permute_##half(table + (half), at),                                \
                           part_permute_##half(table, at));                                        \
    }
PERMUTE_BY_HALVES(64, 32)
PERMUTE_BY_HALVES(128, 64)
PERMUTE_BY_HALVES(256, 128)
VECTOR_OP part_float part_permute(const float *table, size_t size, part_index at)
{
    if (size <= 8)
        return _mm512_permutexvar_ps(at, _mm512_castps256_ps512(_mm256_loadu_ps(table)));
    if (size <= 16)
        return _mm512_permutexvar_ps(at, part_load(table));
    if (size <= 32)
        return part_permute_32(table, at);
    if (size <= 64)
        return part_permute_64(table, at);
    if (size <= 128)
        return part_permute_128(table, at);
    return size <= 256 ? part_permute_256(table, at)
                       : _mm512_i32gather_ps(at, table, sizeof(float));
}
VECTOR_OP part_float part_pick(const float *from, size_t count, part_index at)
{
    if (count == 32)
        return part_permute_32(from, at);
    uint32_t present = _bzhi_u32(UINT32_MAX, (unsigned)count);
    return _mm512_permutex2var_ps(_mm512_maskz_loadu_ps((part_mask)present, from), at,
                                  _mm512_maskz_loadu_ps((part_mask)(present >> 16), from + 16));
}
VECTOR_OP part_float part_load_every_other(const float *from, int odd)
{
    __m512i even = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    return _mm512_permutex2var_ps(part_load(from), _mm512_add_epi32(even, _mm512_set1_epi32(odd)),
                                  part_load(from + 16));
}

#endif
