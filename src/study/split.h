/* What cross-validation and comparisons share, so that both make the same folds and seeds. */
#ifndef DX_STUDY_SPLIT_H
#define DX_STUDY_SPLIT_H

#include "metrics/folds.h"
#include "table/table.h"

extern const dx_option *const dx_repeats_option;

/* Fails if the table cannot be cut into the folds that the options ask for. */
dx_status dx_folds_from_options(const dx_table *table, const dx_options *options, dx_folds *folds,
                                dx_error *error);

/* The start of a stream may not yet hold both classes. Returns the first fold that does, and fails
 * if none does. */
dx_status dx_first_usable_fold(const dx_table *table, const dx_folds *folds, size_t *fold,
                               dx_error *error);

/* Each part is a table of its own, so nothing of the test rows can reach a model. The caller frees
 * both, also after a failure. */
dx_status dx_split(const dx_table *table, const dx_folds *folds, size_t repeat, size_t fold,
                   dx_table **training, dx_table **test, dx_error *error);

/* The seed of the fit in run `run`, counting fold by fold through the repeats. */
uint32_t dx_run_seed(uint64_t seed, size_t run);

/* A copy of `options` for one fit, which makes no notes. The caller frees it, also after a
 * failure. */
dx_status dx_options_for_run(const dx_options *options, uint32_t seed, bool one_thread,
                             dx_options **copy, dx_error *error);

#endif
