/* The DCA as the paper describes it, one row and one cell at a time. It shares only the choice of
 * cells (dx_deal) with the library. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include "cells/population.h"

/* Counts each row's mature votes, given its csm and its k (mDC - smDC). */
void reference_votes(const dx_cells *cells, const float *csm, const float *k, size_t rows,
                     uint8_t *votes);

/* The signals of Eq. 2-4 for rows x inputs values, and the 3 x inputs matrix of Eq. 5. */
void reference_signals(const float *values, size_t rows, size_t inputs, const double *matrix,
                       float *csm, float *k);

/* The weights that those signals use: csm's, then k's. */
void reference_weights(const double *matrix, size_t inputs, float *weights);

#endif
