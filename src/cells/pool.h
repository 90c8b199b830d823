/* Runs the cell population over fixed rows, for many candidates at once.
 *
 * A candidate is `inputs` weights that give a row's csm, then `inputs` that give its k. Each signal
 * is a chain of fused multiply-adds in input order. Inputs lie in 0..1, and the absolute weights of
 * a signal sum to at most DX_MOST_SIGNAL, so that no cell can overflow. */
#ifndef DX_CELLS_POOL_H
#define DX_CELLS_POOL_H

#include "base/team.h"
#include "cells/population.h"
#include "metrics/confusion.h"

#define DX_MOST_SIGNAL 1e28

typedef struct dx_pool dx_pool;

typedef struct dx_pool_rows {
    size_t count, inputs;
    const float *values;    /* count x inputs */
    const uint8_t *classes; /* 1 for an anomaly; may be NULL if only votes are wanted */
    const uint32_t *order;  /* the row at each position, or NULL for the order that they are in */
} dx_pool_rows;

/* Copies the rows into the kernel's layout. `cells` and `team` must outlive the pool. `batch` is
 * the most candidates that a call is likely to bring. */
dx_status dx_pool_new(const dx_cells *cells, const dx_pool_rows *rows, size_t batch, dx_team *team,
                      dx_pool **pool, dx_error *error);
void dx_pool_free(dx_pool *pool);

/* Each candidate's confusion matrix, when a row with over `most_votes` mature votes is flagged. */
void dx_pool_confusions(dx_pool *pool, const float *candidates, size_t count, size_t most_votes,
                        dx_confusion *confusions);

/* Each candidate's mature votes, by position: count x rows. */
void dx_pool_votes(dx_pool *pool, const float *candidates, size_t count, uint8_t *votes);

#endif
