#include "study/split.h"

#include "base/number.h"
#include "base/random.h"
#include "base/team.h"
#include "optimise/search.h"

#include <stdlib.h>

enum { FOLDS, REPEATS };
static const dx_option known[] = {
    [FOLDS] = {"folds", DX_OPTION_INTEGER, "N", "10", "Folds", 2, 10000},
    [REPEATS] = {"repeats", DX_OPTION_INTEGER, "N", "1", "Repeats, each with new folds and seeds",
                 1, 1000}};
const dx_option_group dx_fold_options = DX_OPTION_GROUP("Cross-validation", DX_FOR_FOLDS, known);
const dx_option *const dx_repeats_option = &known[REPEATS];

static size_t rows_of_class(const dx_table *table, uint8_t wanted)
{
    size_t count = 0;
    for (size_t row = 0; row < table->rows; row++)
        count += table->classes[row] == wanted;
    return count;
}

dx_status dx_folds_from_options(const dx_table *table, const dx_options *options, dx_folds *folds,
                                dx_error *error)
{
    size_t count = dx_option_integer(options, &known[FOLDS]);
    if (!table->classes)
        return dx_fail(error, DX_BAD_INPUT,
                       "cross-validation needs labels; name them with --label");
    size_t labelled = table->rows - rows_of_class(table, DX_UNLABELLED);
    if (labelled < count + table->ordered)
        return dx_fail(error, DX_BAD_INPUT, "%zu rows are too few for %zu folds; lower --folds",
                       labelled, count);
    if (!table->ordered && !table->all_normal &&
        (rows_of_class(table, DX_NORMAL) == 1 || rows_of_class(table, DX_ANOMALY) == 1))
        return dx_fail(error, DX_BAD_INPUT,
                       "one class has a single row, so it cannot be both trained on and tested");
    *folds = (dx_folds){table->rows, count, table->classes, table->ordered,
                        dx_option_integer(options, dx_seed_option)};
    return DX_OK;
}

dx_status dx_first_usable_fold(const dx_table *table, const dx_folds *folds, size_t *fold,
                               dx_error *error)
{
    bool seen[] = {[DX_NORMAL] = false, [DX_ANOMALY] = table->all_normal, [DX_UNLABELLED] = false};
    size_t row = 0;
    for (*fold = 0; *fold < folds->count; ++*fold) {
        for (; row < table->rows * (*fold + 1) / (folds->count + 1); row++)
            seen[table->classes[row]] = true;
        if (!folds->ordered || (seen[DX_NORMAL] && seen[DX_ANOMALY]))
            return DX_OK;
    }
    return dx_fail(error, DX_BAD_INPUT,
                   "no fold has both classes before it in time; use more rows or more --folds");
}

dx_status dx_split(const dx_table *table, const dx_folds *folds, size_t repeat, size_t fold,
                   dx_table **training, dx_table **test, dx_error *error)
{
    uint32_t *rows = malloc(2 * table->rows * sizeof *rows);
    if (!rows)
        return dx_no_memory(error);
    size_t training_count = 0;
    size_t test_count = 0;
    dx_fold_rows(folds, repeat, fold, rows, &training_count, &test_count);
    dx_status status = dx_table_take(table, rows, training_count, training, error);
    if (status == DX_OK)
        status = dx_table_take(table, rows + training_count, test_count, test, error);
    free(rows);
    return status;
}

uint32_t dx_run_seed(uint64_t seed, size_t run)
{
    dx_random random = dx_random_start(seed, run);
    return (uint32_t)(dx_random_bits(&random) >> 32);
}

dx_status dx_options_for_run(const dx_options *options, uint32_t seed, bool one_thread,
                             dx_options **copy, dx_error *error)
{
    *copy = dx_options_copy(options);
    if (!*copy)
        return dx_no_memory(error);
    dx_options_on_note(*copy, NULL, NULL);
    DX_TRY(dx_option_put(*copy, dx_seed_option, dx_exact_double(seed).text, error));
    return one_thread ? dx_option_put(*copy, dx_threads_option, "1", error) : DX_OK;
}
