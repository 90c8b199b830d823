/* Vectors with a pair of 16-bit numbers in each lane, for work that is small enough to go twice as
 * fast that way. They follow the rules of vector.h. */
#ifndef DX_BASE_SIMD_PAIRS_H
#define DX_BASE_SIMD_PAIRS_H

#include "base/simd/vector.h"

#define PART_SHORTS (2 * PART_LANES)
typedef int16_t part_pairs __attribute__((vector_size(PART_SHORTS * sizeof(int16_t))));

typedef struct vpairs {
    part_pairs part[PARTS];
} vpairs;

VECTOR_OP vpairs v_load_pairs(const int16_t *from)
{
    vpairs out;
    EACH_PART __builtin_memcpy(&out.part[p], from + p * PART_SHORTS, sizeof(part_pairs));
    return out;
}

VECTOR_OP void v_store_pairs(int16_t *to, vpairs a)
{
    EACH_PART __builtin_memcpy(to + p * PART_SHORTS, &a.part[p], sizeof(part_pairs));
}

/* Both hold numbers from 0 to INT16_MAX. */
VECTOR_OP vpairs v_pair_up(vindex first, vindex second)
{
    vpairs out;
    EACH_PART out.part[p] = (part_pairs)(first.part[p] | second.part[p] << 16);
    return out;
}

/* a > b ? flags + flag : flags */
VECTOR_OP vpairs v_flag_greater(vpairs a, vpairs b, vpairs flags, int16_t flag)
{
    EACH_PART flags.part[p] += (a.part[p] > b.part[p]) & flag;
    return flags;
}

VECTOR_OP part_pairs part_permute_pairs(const int16_t *table, size_t size, part_pairs at)
{
#if defined(DX_ISA_avx512)
    __m512i found[8] = {0};
    UNROLLED
    for (size_t i = 0; i < size / 64; i++)
        found[i] = _mm512_permutex2var_epi16(_mm512_loadu_si512(table + 64 * i), (__m512i)at,
                                             _mm512_loadu_si512(table + 64 * i + 32));
    UNROLLED
    for (int level = 0; level < 3; level++) {
        const size_t step = (size_t)1 << level;
        __mmask32 high = _mm512_test_epi16_mask((__m512i)at, _mm512_set1_epi16((short)(64 * step)));
        UNROLLED
        for (size_t i = 0; i + step < size / 64; i += 2 * step)
            found[i] = _mm512_mask_mov_epi16(found[i], high, found[i + step]);
    }
    return (part_pairs)found[0];
#else
    UNROLLED
    for (int i = 0; i < PART_SHORTS; i++)
        at[i] = table[(size_t)at[i] % size];
    return at;
#endif
}

/* table[at % size]. `size` is a constant power of two from 64 to 512. */
VECTOR_OP vpairs v_permute_pairs(const int16_t *table, size_t size, vpairs at)
{
    EACH_PART at.part[p] = part_permute_pairs(table, size, at.part[p]);
    return at;
}

#endif
