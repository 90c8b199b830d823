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

/* sum + more where `stayed`, and elsewhere `more` alone. */
VECTOR_OP vfloat add_unless_reset(vmask stayed, vfloat sum, vfloat more)
{
#ifdef DX_ISA_avx2
    EACH_PART sum.part[p] = _mm256_and_ps(sum.part[p], stayed.part[p]); /* cheaper than a blend */
    return v_add(more, sum);
#else
    return v_select(stayed, v_add(more, sum), more);
#endif
}

VECTOR_OP void put_two_ballots(vmask first, dx_ballot *first_to, vmask second, dx_ballot *second_to)
{
#ifdef DX_ISA_avx2
    /* Packing the four registers into one saves three of the slow moves to an integer. */
    __m256i bytes = _mm256_packs_epi16(
        _mm256_packs_epi32(_mm256_castps_si256(first.part[0]), _mm256_castps_si256(first.part[1])),
        _mm256_packs_epi32(_mm256_castps_si256(second.part[0]),
                           _mm256_castps_si256(second.part[1])));
    unsigned both = (unsigned)_mm256_movemask_epi8(
        _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
    *first_to = (dx_ballot)both;
    *second_to = (dx_ballot)(both >> DX_LANES);
#else
    *first_to = v_bits(first);
    *second_to = v_bits(second);
#endif
}

/* out[line * out_stride + i] = table[index[line * width + i]], and nothing else is written. */
VECTOR_OP void look_up(dx_ballot *restrict out, size_t out_stride, const dx_ballot *table,
                       size_t table_size, const uint16_t *index, size_t lines, size_t width)
{
#ifdef DX_ISA_avx512
    /* The paper's hundred cells fit four registers, and a permute beats ten loads. */
    if (table_size <= 4 * RUN && width <= RUN / 2) {
        __m512i parts[4];
        UNROLLED
        for (size_t i = 0; i < 4; i++)
            parts[i] = _mm512_loadu_si512(table + i * RUN);
        __mmask16 wanted = (__mmask16)((1U << width) - 1);
        for (size_t line = 0; line < lines; line++, index += width, out += out_stride) {
            __m512i at = _mm512_castsi256_si512(_mm256_loadu_si256((const void *)index));
            __m512i found =
                _mm512_mask_mov_epi16(_mm512_permutex2var_epi16(parts[0], at, parts[1]),
                                      _mm512_test_epi16_mask(at, _mm512_set1_epi16(2 * RUN)),
                                      _mm512_permutex2var_epi16(parts[2], at, parts[3]));
            _mm256_mask_storeu_epi16(out, wanted, _mm512_castsi512_si256(found));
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
