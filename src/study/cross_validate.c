/* Cross-validation. Each fold is a table of its own, so nothing of its test rows can reach its
 * model. Folds run in parallel, and are merged in order. */
#include "base/number.h"
#include "base/random.h"
#include "metrics/folds.h"
#include "model/evaluation.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Past this many values, folds take turns and share the threads, rather than each hold a copy. */
#define MOST_PARALLEL_VALUES 50000000

enum { FOLDS, REPEATS };
static const dx_option known[] = {
    [FOLDS] = {"folds", DX_OPTION_INTEGER, "N", "10", "Folds", 2, 10000},
    [REPEATS] = {"repeats", DX_OPTION_INTEGER, "N", "1", "Repeats, each with new folds and seeds",
                 1, 1000}};
const dx_option_group dx_fold_options = DX_OPTION_GROUP("Cross-validation", DX_FOR_FOLDS, known);

typedef struct outcome {
    dx_status status;
    dx_error error;
    dx_evaluation *evaluation; /* NULL for a fold that was passed over */
} outcome;

typedef struct validation {
    const dx_table *table;
    const dx_options *options;
    dx_folds folds;
    size_t runs;
    bool parallel;
    outcome *outcomes;
    atomic_size_t done;
    atomic_bool failed, cancelled;
} validation;

static bool keep_going(void *user, const char *stage, double fraction)
{
    (void)stage;
    (void)fraction;
    const validation *v = user;
    return !v->cancelled;
}

/* Only the calling thread may talk to the caller. */
static bool report_progress(void *user, const char *stage, double fraction)
{
    validation *v = user;
    if (dx_progress(v->options, "validating", (double)v->done / (double)v->runs, NULL) != DX_OK)
        v->cancelled = true;
    return keep_going(user, stage, fraction);
}

static dx_status options_for_run(validation *v, size_t run, size_t worker, dx_options **options,
                                 dx_error *error)
{
    *options = dx_options_copy(v->options);
    if (!*options)
        return dx_no_memory(error);
    dx_options_on_note(*options, NULL, NULL);
    dx_options_on_progress(*options, worker == 0 ? report_progress : keep_going, v);
    dx_random random = dx_random_start(v->folds.seed, run);
    double seed = (double)(dx_random_bits(&random) >> 32);
    DX_TRY(dx_option_put(*options, dx_seed_option, dx_exact_double(seed).text, error));
    return v->parallel ? dx_option_put(*options, dx_threads_option, "1", error) : DX_OK;
}

static dx_status split(const validation *v, size_t run, dx_table **training, dx_table **test,
                       dx_error *error)
{
    uint32_t *rows = malloc(2 * v->table->rows * sizeof *rows);
    if (!rows)
        return dx_no_memory(error);
    size_t training_count = 0;
    size_t test_count = 0;
    dx_fold_rows(&v->folds, run / v->folds.count, run % v->folds.count, rows, &training_count,
                 &test_count);
    dx_status status = dx_table_take(v->table, rows, training_count, training, error);
    if (status == DX_OK)
        status = dx_table_take(v->table, rows + training_count, test_count, test, error);
    free(rows);
    return status;
}

static size_t rows_of_class(const dx_table *table, uint8_t class)
{
    size_t count = 0;
    for (size_t row = 0; row < table->rows; row++)
        count += table->classes[row] == class;
    return count;
}

/* The start of a stream may not yet hold both classes. */
static bool can_train(const dx_table *table)
{
    return rows_of_class(table, DX_NORMAL) > 0 &&
           (table->all_normal || rows_of_class(table, DX_ANOMALY) > 0);
}

static dx_status run_fold(validation *v, size_t run, size_t worker, outcome *out)
{
    dx_error *error = &out->error;
    dx_options *options = NULL;
    dx_team *team = NULL;
    dx_table *training = NULL;
    dx_table *test = NULL;
    dx_model *model = NULL;
    dx_status status = options_for_run(v, run, worker, &options, error);
    if (status == DX_OK)
        status = dx_progress(options, "validating", 0, error);
    if (status == DX_OK)
        status = dx_team_start(options, &team, error);
    if (status == DX_OK)
        status = split(v, run, &training, &test, error);
    if (status == DX_OK && (!v->folds.ordered || can_train(training)))
        status = dx_fit(training, NULL, options, team, &model, error);
    if (model)
        status = dx_evaluate_table(model, test, team, &out->evaluation, error);
    dx_model_free(model);
    dx_table_free(test);
    dx_table_free(training);
    dx_team_finish(team);
    dx_options_free(options);
    return status;
}

static void fold_task(void *context, size_t run, size_t worker)
{
    validation *v = context;
    if (v->failed)
        return;
    v->outcomes[run].status = run_fold(v, run, worker, &v->outcomes[run]);
    if (v->outcomes[run].status != DX_OK)
        v->failed = true;
    v->done++;
}

static dx_status merge(const validation *v, dx_evaluation *evaluation, dx_error *error)
{
    size_t count = 0;
    double sum = 0;
    double squares = 0;
    for (const outcome *out = v->outcomes; out < v->outcomes + v->runs; out++) {
        if (out->status != DX_OK)
            return dx_fail(error, out->status, "%s", out->error.message);
        if (!out->evaluation || out->evaluation->metrics.rows == 0)
            continue;
        DX_TRY(dx_evaluation_merge(evaluation, out->evaluation, error));
        double accuracy = out->evaluation->metrics.accuracy;
        count++;
        sum += accuracy;
        squares += accuracy * accuracy;
    }
    if (count == 0)
        return dx_fail(error, DX_BAD_INPUT,
                       "no fold has both classes before it in time; use more rows or more --folds");
    if (count < v->runs)
        dx_note(v->options,
                "%zu of %zu folds were passed over: too few labels came before them, or "
                "they hold none",
                v->runs - count, v->runs);
    double variance = dx_share(fmax(0, squares - sum * sum / (double)count), (double)count - 1);
    json_t *extras = json_pack("{sI sI so}", "folds", (json_int_t)v->folds.count, "repeats",
                               (json_int_t)(v->runs / v->folds.count), "accuracy_deviation",
                               dx_json_number(sqrt(variance)));
    if (json_object_update_new(evaluation->extras, extras) != 0)
        return dx_no_memory(error);
    return dx_evaluation_finish(evaluation, error);
}

static dx_status check_table(const dx_table *table, size_t folds, dx_error *error)
{
    if (!table->classes)
        return dx_fail(error, DX_BAD_INPUT,
                       "cross-validation needs labels; name them with --label");
    size_t labelled = table->rows - rows_of_class(table, DX_UNLABELLED);
    if (labelled < folds + table->ordered)
        return dx_fail(error, DX_BAD_INPUT, "%zu rows are too few for %zu folds; lower --folds",
                       labelled, folds);
    if (!table->ordered && !table->all_normal &&
        (rows_of_class(table, DX_NORMAL) == 1 || rows_of_class(table, DX_ANOMALY) == 1))
        return dx_fail(error, DX_BAD_INPUT,
                       "one class has a single row, so it cannot be both trained on and tested");
    return DX_OK;
}

static dx_status run_folds(validation *v, dx_error *error)
{
    dx_team *team = NULL;
    DX_TRY(dx_team_start(v->options, &team, error));
    v->parallel = v->table->rows * v->table->column_count <= MOST_PARALLEL_VALUES;
    if (v->parallel)
        dx_team_run(team, v->runs, fold_task, v);
    for (size_t run = 0; !v->parallel && run < v->runs; run++)
        fold_task(v, run, 0);
    dx_team_finish(team);
    return DX_OK;
}

dx_status dx_cross_validate(const dx_table *table, const dx_options *options,
                            dx_evaluation **evaluation, dx_error *error)
{
    size_t folds = dx_option_integer(options, &known[FOLDS]);
    DX_TRY(check_table(table, folds, error));
    validation v = {.table = table,
                    .options = options,
                    .folds = {table->rows, folds, table->classes, table->ordered,
                              dx_option_integer(options, dx_seed_option)},
                    .runs = folds * dx_option_integer(options, &known[REPEATS])};
    v.outcomes = calloc(v.runs, sizeof *v.outcomes);
    if (!v.outcomes)
        return dx_no_memory(error);
    dx_evaluation *made = NULL;
    dx_status status = dx_evaluation_new(&made, error);
    if (status == DX_OK)
        status = run_folds(&v, error);
    if (status == DX_OK)
        status = merge(&v, made, error);
    for (size_t run = 0; run < v.runs; run++)
        dx_evaluation_free(v.outcomes[run].evaluation);
    free(v.outcomes);
    if (status == DX_OK)
        *evaluation = made;
    else
        dx_evaluation_free(made);
    return status;
}
