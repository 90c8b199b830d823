/* The kernel's own vocabulary: runs of ballots, and the steps that one instruction set does best.
 */
#ifndef DX_CELLS_BALLOTS_H
#define DX_CELLS_BALLOTS_H

#include "base/simd/vector.h"
#include "cells/tiles.h"

/* One register of ballots, at any alignment. C's operators work on it. */
#define RUN_BYTES (PART_LANES < 4 ? 16 : 4 * PART_LANES)
#define RUN (RUN_BYTES / sizeof(dx_ballot))
typedef dx_ballot ballot_run __attribute__((vector_size(RUN_BYTES), aligned(2), may_alias));

VECTOR_OP ballot_run run_at(const dx_ballot *from) { return *(const ballot_run *)from; }
VECTOR_OP void run_put(dx_ballot *to, ballot_run run) { *(ballot_run *)to = run; }

/* places[cell]. Wide loads leave little room for others, so one load serves four cells. */
VECTOR_OP uint64_t place_at(const uint16_t *places, size_t cell)
{
#ifdef DX_ISA_avx512
    uint64_t four = 0;
    __builtin_memcpy(&four, places + cell / 4 * 4, sizeof four);
    __asm__("" : "+r"(four)); /* or the compiler splits the load again */
    return (uint16_t)(four >> cell % 4 * 16);
#else
    return places[cell];
#endif
}

/* sum + more where `stayed`, and elsewhere `more` alone. The sum is finite, so a product with 1 or
 * 0 does this exactly, and on x86 in fewer instructions than a choice. */
VECTOR_OP vfloat add_unless_reset(vmask stayed, vfloat sum, vfloat more)
{
#if defined(DX_ISA_avx512)
    return v_fma(sum, v_select(stayed, v_splat(1), v_splat(0)), more);
#elif defined(DX_ISA_avx2)
    EACH_PART stayed.part[p] = _mm256_and_ps(stayed.part[p], part_splat(1));
    return v_fma(sum, (vfloat){{stayed.part[0], stayed.part[1]}}, more);
#else
    return v_select(stayed, v_add(more, sum), more);
#endif
}

/* Moving a mask out of a vector is slow on x86, so four registers are first packed into one, with a
 * byte for each lane. Packing saturates, and so keeps a float's sign and whether it is zero. */
#if defined(DX_ISA_avx512)
VECTOR_OP __m512i pack_four(__m512 a, __m512 b, __m512 c, __m512 d)
{
    __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    return _mm512_permutexvar_epi32(order,
                                    _mm512_packs_epi16(_mm512_packs_epi32((__m512i)a, (__m512i)b),
                                                       _mm512_packs_epi32((__m512i)c, (__m512i)d)));
}
#elif defined(DX_ISA_avx2)
VECTOR_OP __m256i pack_four(__m256 a, __m256 b, __m256 c, __m256 d)
{
    __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    return _mm256_permutevar8x32_epi32(
        _mm256_packs_epi16(_mm256_packs_epi32((__m256i)a, (__m256i)b),
                           _mm256_packs_epi32((__m256i)c, (__m256i)d)),
        order);
}
#endif

/* For each of `count` sums, the ballot of "above zero". They fill whole fours of registers. */
VECTOR_OP void put_positive(const vfloat *sums, size_t count, dx_ballot *to)
{
#if defined(DX_ISA_avx512)
    EACH (i, count / 4) {
        const vfloat *at = sums + 4 * i;
        __m512i bytes = pack_four(at[0].part[0], at[1].part[0], at[2].part[0], at[3].part[0]);
        uint64_t bits = _mm512_cmpgt_epi8_mask(bytes, _mm512_setzero_si512());
        __builtin_memcpy(to + 4 * i, &bits, sizeof bits);
    }
#elif defined(DX_ISA_avx2)
    EACH (i, count / 2) {
        const vfloat *at = sums + 2 * i;
        __m256i bytes = pack_four(at[0].part[0], at[0].part[1], at[1].part[0], at[1].part[1]);
        int bits = _mm256_movemask_epi8(_mm256_cmpgt_epi8(bytes, _mm256_setzero_si256()));
        __builtin_memcpy(to + 2 * i, &bits, sizeof bits);
    }
#else
    EACH (i, count)
        to[i] = v_bits(v_greater(sums[i], v_splat(0)));
#endif
}

/* to[i] = masks[i], for each i in turn. AVX2 waits until it has a pair. */
VECTOR_OP void put_next_ballot(const vmask *masks, size_t i, dx_ballot *to)
{
#ifdef DX_ISA_avx2
    if (i % 2 == 0)
        return;
    const vmask *at = masks + i - 1;
    int bits =
        _mm256_movemask_epi8(pack_four(at[0].part[0], at[0].part[1], at[1].part[0], at[1].part[1]));
    __builtin_memcpy(to + i - 1, &bits, sizeof bits);
#else
    to[i] = v_bits(masks[i]);
#endif
}

/* out[line * out_stride + i] = table[index[line * width + i]]. It may also write one more line. */
VECTOR_OP void look_up(dx_ballot *restrict out, size_t out_stride, const dx_ballot *table,
                       size_t table_size, const uint16_t *index, size_t lines, size_t width)
{
#ifdef DX_ISA_avx512
    /* The paper's hundred cells fit four registers, and a permute beats ten loads. */
    if (table_size <= 4 * RUN && width <= RUN / 2) {
        __m512i parts[4];
        EACH (i, 4)
            parts[i] = _mm512_loadu_si512(table + i * RUN);
        __mmask16 wanted = (__mmask16)((1U << width) - 1);
        for (size_t line = 0; line < lines; line += 2, index += 2 * width, out += 2 * out_stride) {
            __m512i at =
                _mm512_inserti64x4(_mm512_castsi256_si512(_mm256_loadu_si256((const void *)index)),
                                   _mm256_loadu_si256((const void *)(index + width)), 1);
            __m512i found =
                _mm512_mask_mov_epi16(_mm512_permutex2var_epi16(parts[0], at, parts[1]),
                                      _mm512_test_epi16_mask(at, _mm512_set1_epi16(2 * RUN)),
                                      _mm512_permutex2var_epi16(parts[2], at, parts[3]));
            _mm256_mask_storeu_epi16(out, wanted, _mm512_castsi512_si256(found));
            _mm256_mask_storeu_epi16(out + out_stride, wanted, _mm512_extracti64x4_epi64(found, 1));
        }
        return;
    }
#endif
    (void)table_size;
    for (size_t i = 0; i < width; i++)
        for (size_t line = 0; line < lines; line++)
            out[line * out_stride + i] = table[index[line * width + i]];
}

#endif
