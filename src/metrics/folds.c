#include "metrics/folds.h"

#include "base/random.h"

#include <string.h>

#define CLASSES 3

/* Deals each class to the folds in a shuffled order. One class starts where the last ended, so the
 * folds differ in size by at most one. */
static void assign(const dx_folds *folds, size_t repeat, uint32_t *order, uint32_t *fold_of)
{
    dx_random random = dx_random_start(folds->seed, (uint64_t)0xf01d << 32 | repeat);
    dx_random_permutation(&random, order, folds->rows);
    size_t next[CLASSES] = {0};
    for (size_t row = 0; row < folds->rows; row++)
        for (size_t later = folds->classes[row] + 1U; later < CLASSES; later++)
            next[later]++;
    for (size_t i = 0; i < folds->rows; i++)
        fold_of[order[i]] = (uint32_t)(next[folds->classes[order[i]]]++ % folds->count);
}

void dx_fold_rows(const dx_folds *folds, size_t repeat, size_t fold, uint32_t *rows,
                  size_t *training_count, size_t *test_count)
{
    if (folds->ordered) {
        size_t end = folds->rows * (fold + 2) / (folds->count + 1);
        for (size_t row = 0; row < end; row++)
            rows[row] = (uint32_t)row;
        *training_count = folds->rows * (fold + 1) / (folds->count + 1);
        *test_count = end - *training_count;
        return;
    }
    /* The test rows gather in the part of `fold_of` that has been read. */
    uint32_t *fold_of = rows + folds->rows;
    assign(folds, repeat, rows, fold_of);
    *training_count = *test_count = 0;
    for (size_t row = 0; row < folds->rows; row++) {
        if (fold_of[row] == fold)
            fold_of[(*test_count)++] = (uint32_t)row;
        else
            rows[(*training_count)++] = (uint32_t)row;
    }
    memcpy(rows + *training_count, fold_of, *test_count * sizeof *rows);
}
