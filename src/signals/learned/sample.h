/* The rows that the trainer works on, in memory and grouped by inner fold.
 *
 * Independent rows are merged where their features agree, put in the order of a hash of their
 * content, and thinned if there are too many. Everything after this step therefore depends only on
 * the distinct rows and their total weights, and takes bounded time and memory. */
#ifndef DX_LEARNED_SAMPLE_H
#define DX_LEARNED_SAMPLE_H

#include "signals/method.h"

#define DX_FOLDS 5

typedef struct dx_sample {
    size_t rows, features;
    size_t stride; /* every array of rows is this long: whole vectors, and one to spare */
    float *values; /* [feature][stride] */
    float *weight; /* 0 past the last row */
    float *target; /* the anomalous share of the weight */
    size_t fold_start[DX_FOLDS + 1];
    size_t anomalous_rows; /* those with a target above one half */
    double anomaly_share;  /* of the weight */
} dx_sample;

/* If `folds` gives each row's fold, in rising order, the sample is the frame itself. */
dx_status dx_sample_draw(const dx_training *training, const uint8_t *folds, uint64_t seed,
                         dx_arena *arena, dx_sample *sample, dx_error *error);

/* The length of an array for this many rows, as in dx_sample. */
size_t dx_padded(size_t rows);

static inline const float *dx_sample_column(const dx_sample *sample, size_t feature)
{
    return sample->values + feature * sample->stride;
}

#endif
