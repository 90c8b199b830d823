/* Comparing tables in memory. tests/cli/test_compare.py covers files, studies and the statistics.
 */
#include "support/testing.h"

#include "base/random.h"

#include <jansson.h>
#include <pthread.h>

enum { ROWS = 120, COLUMNS = 3 };

typedef struct sample {
    double values[COLUMNS][ROWS];
    dx_table *table;
} sample;

/* The last column is the label, which only the first column predicts. */
static void make_sample(sample *s, uint64_t seed, bool for_training)
{
    static const char *const names[COLUMNS] = {"signal", "noise", "label"};
    dx_error error;
    dx_random random = dx_random_start(seed, 0);
    for (size_t row = 0; row < ROWS; row++) {
        s->values[2][row] = row % 3 == 0;
        s->values[1][row] = dx_random_gaussian(&random);
        s->values[0][row] = dx_random_gaussian(&random) + 8 * s->values[2][row];
    }
    assert_ok(dx_table_new(ROWS, &s->table, &error));
    for (size_t i = 0; i < COLUMNS; i++)
        assert_ok(dx_table_add_numbers(s->table, names[i],
                                       (dx_array){s->values[i], DX_F64, sizeof(double)}, &error));
    dx_options *options = options_from("label=label normal=0");
    if (for_training)
        assert_ok(dx_table_assign_roles(s->table, options, &error));
    dx_options_free(options);
}

/* Frees the comparison. */
static json_t *document_of(dx_comparison *comparison)
{
    dx_error error;
    collected text = {0};
    assert_ok(dx_comparison_write(comparison, DX_AS_JSON, collect(&text), &error));
    json_t *document = json_loads(text.bytes, 0, NULL);
    free(text.bytes);
    dx_comparison_free(comparison);
    return document;
}

static json_t *of_run(json_t *document, size_t run, const char *key)
{
    return json_object_get(json_array_get(json_object_get(document, "runs"), run), key);
}

static void a_test_table_needs_no_roles_and_no_table_is_kept(void **state)
{
    (void)state;
    dx_error error;
    sample training;
    sample test;
    make_sample(&training, 1, true);
    make_sample(&test, 2, false);
    dx_options *options = options_from("methods=learned optimisers=ga repeats=2 evaluations=40");
    dx_comparison *comparison = NULL;
    assert_fails(dx_compare(&(dx_data_set){"raw", test.table}, 1, options, &comparison, &error),
                 DX_BAD_USAGE, "dx_table_assign_roles");
    assert_fails(dx_compare(NULL, 0, NULL, &comparison, &error), DX_BAD_USAGE, "needs a data set");
    assert_ok(dx_compare(&(dx_data_set){"pair", training.table, test.table}, 1, options,
                         &comparison, &error));
    dx_options_free(options);
    dx_table_free(training.table);
    dx_table_free(test.table);
    json_t *document = document_of(comparison);
    assert_int_equal(json_array_size(json_object_get(document, "runs")), 2);
    assert_int_equal(json_integer_value(of_run(document, 1, "rows")), ROWS);
    assert_true(json_number_value(of_run(document, 1, "accuracy")) > 0.95);
    json_decref(document);
}

static pthread_t caller;
static size_t asks_on_the_callers_thread;

static void *start(const dx_search_space *space) { return (void *)space; }
static void finish(void *state) { (void)state; }

static size_t ask(void *state, double progress, double *candidates)
{
    const dx_search_space *space = state;
    for (size_t i = 0; i < space->dimensions; i++)
        candidates[i] = progress + (double)i;
    asks_on_the_callers_thread += pthread_equal(pthread_self(), caller) != 0;
    return 1;
}

static void tell(void *state, const double *candidates, const double *fitness, size_t count)
{
    (void)state, (void)candidates, (void)fitness, (void)count;
}

static void a_callers_optimiser_joins_and_stays_on_its_thread(void **state)
{
    (void)state;
    static const dx_optimiser mine = {"mine", NULL, start, ask, tell, finish};
    dx_error error;
    sample s;
    make_sample(&s, 1, true);
    dx_options *options = options_from("optimisers=pso folds=4 evaluations=30 threads=3");
    dx_options_use_optimiser(options, &mine);
    caller = pthread_self();
    dx_comparison *comparison = NULL;
    assert_ok(dx_compare(&(dx_data_set){"data", s.table}, 1, options, &comparison, &error));
    json_t *document = document_of(comparison);
    assert_string_equal(json_string_value(of_run(document, 0, "contender")), "mine");
    assert_string_equal(json_string_value(of_run(document, 4, "contender")), "pso");
    assert_int_equal(asks_on_the_callers_thread, 4 * 30);
    json_decref(document);
    dx_evaluation *evaluation = NULL;
    asks_on_the_callers_thread = 0;
    assert_ok(dx_options_set(options, "method", "paper", &error));
    assert_ok(dx_options_set(options, "repeats", "50", &error));
    assert_ok(dx_cross_validate(s.table, options, &evaluation, &error));
    assert_int_equal(asks_on_the_callers_thread, 50 * 4 * 30);
    dx_evaluation_free(evaluation);
    dx_options_free(options);
    dx_table_free(s.table);
}

static bool stop_soon(void *user, const char *stage, double fraction)
{
    (void)user, (void)stage;
    assert_true(pthread_equal(pthread_self(), caller));
    return fraction < 0.01;
}

static void progress_can_cancel(void **state)
{
    (void)state;
    dx_error error;
    sample s;
    make_sample(&s, 1, true);
    dx_options *options = options_from("repeats=100 threads=3");
    dx_options_on_progress(options, stop_soon, NULL);
    caller = pthread_self();
    dx_comparison *comparison = NULL;
    assert_fails(dx_compare(&(dx_data_set){"data", s.table}, 1, options, &comparison, &error),
                 DX_CANCELLED, "interrupted");
    assert_null(comparison);
    dx_options_free(options);
    dx_table_free(s.table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_test_table_needs_no_roles_and_no_table_is_kept),
        cmocka_unit_test(a_callers_optimiser_joins_and_stays_on_its_thread),
        cmocka_unit_test(progress_can_cancel)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
