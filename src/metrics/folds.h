/* Splitting rows for cross-validation. */
#ifndef DX_METRICS_FOLDS_H
#define DX_METRICS_FOLDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Independent rows are stratified by class and shuffled. Ordered rows are cut into folds + 1
 * blocks, and fold f trains on the first f + 1 and tests on the next. */
typedef struct dx_folds {
    size_t rows, count;
    const uint8_t *classes; /* 0, 1, or 2 for no label */
    bool ordered;
    uint64_t seed;
} dx_folds;

/* Fills `rows` with a fold's training rows and then its test rows, each in rising order. `rows` has
 * room for twice the number of rows. */
void dx_fold_rows(const dx_folds *folds, size_t repeat, size_t fold, uint32_t *rows,
                  size_t *training_count, size_t *test_count);

#endif
