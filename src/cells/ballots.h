/* The kernel's vocabulary for ballots: a run of them as one value, and looking them up. */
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
