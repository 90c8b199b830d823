/* Information gain, in bits, as Weka's InfoGainAttributeEval computes it: over the categories, or
 * over the bins that Fayyad and Irani's (1993) MDL rule cuts a number into. */
#ifndef DX_SIGNALS_GAIN_H
#define DX_SIGNALS_GAIN_H

#include "base/arena.h"

#include <stdint.h>

/* A table of n log2 n for 0..rows, or NULL if `arena` fails. */
double *dx_entropy_table(size_t rows, dx_arena *arena);

/* `sorted` holds, for each row, the value's key in the high half and the class in the low half.
 * `spare` has room for 2 * (rows + 1) keys. */
double dx_information_gain(const uint64_t *sorted, size_t rows, bool categorical,
                           const double *entropy_table, void *spare);

#endif
