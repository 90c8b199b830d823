#include "support/testing.h"

#include "base/json.h"
#include "base/maths.h"
#include "base/number.h"
#include "base/random.h"
#include "base/sort.h"
#include "base/team.h"
#include "metrics/folds.h"
#include "metrics/ranking.h"

static void exp_and_log_agree_with_libm(void **state)
{
    (void)state;
    dx_random random = dx_random_start(1, 1);
    for (int i = 0; i < 20000; i++) {
        double x = (dx_random_unit(&random) - 0.5) * (i % 2 ? 1400 : 2);
        assert_near(dx_exp(x) / exp(x), 1, 1e-15);
        assert_near(dx_log(exp(x)), log(exp(x)), 1e-15 * fabs(x));
    }
    assert_true(dx_exp(-1e9) == 0 && isinf(dx_exp(1e9)) && dx_exp(0) == 1 && dx_log(1) == 0);
    assert_true(dx_log(0) == -INFINITY && isnan(dx_log(-1)) && isnan(dx_exp(NAN)));
}

static void gaussians_have_the_right_moments(void **state)
{
    (void)state;
    enum { DRAWS = 200000 };
    dx_random random = dx_random_start(2, 1);
    double moments[5] = {0};
    for (int i = 0; i < DRAWS; i++) {
        double x = dx_random_gaussian(&random);
        for (int power = 1; power < 5; power++)
            moments[power] += pow(x, power) / DRAWS;
    }
    assert_near(moments[1], 0, 0.01);
    assert_near(moments[2], 1, 0.02);
    assert_near(moments[4], 3, 0.1);
}

static void numbers_survive_being_written(void **state)
{
    (void)state;
    dx_random random = dx_random_start(3, 1);
    for (int i = 0; i < 5000; i++) {
        double value = ldexp(dx_random_gaussian(&random), (int)dx_random_below(&random, 200) - 100);
        assert_true(strtod(dx_exact_double(value).text, NULL) == value);
        assert_true((float)strtod(dx_exact_float((float)value).text, NULL) == (float)value);
    }
    assert_string_equal(dx_exact_float(0.1F).text, "0.1");
    assert_string_equal(dx_exact_double(1e21).text, "1e+21");
    assert_string_equal(dx_fixed(-INFINITY, 2).text, "-inf");
}

static void a_grid_survives_being_written_and_nothing_else_is_read(void **state)
{
    (void)state;
    const float values[] = {0, -0.25F, 2499999.75F, -2499999.75F, 3, -30};
    float read[DX_COUNT(values)];
    json_t *string = dx_json_grid(values, DX_COUNT(values), 4);
    assert_string_equal(json_string_value(string), "0 -1 9999999 -9999999 12 -120");
    assert_true(dx_json_read_grid(string, DX_COUNT(values), 4, 2500000, read));
    assert_memory_equal(read, values, sizeof values);
    json_decref(string);
    static const char *const wrong[] = {"",      "1",      "1 ",         "1 2 ",      "1 2 3",
                                        "1  2",  "1,2",    "- 2",        "1 --2",     "1 2.5",
                                        "1 101", "1 -101", "1 00000001", "1 \xc3\xa9"};
    for (size_t i = 0; i < DX_COUNT(wrong); i++) {
        string = json_string(wrong[i]);
        require(!dx_json_read_grid(string, 2, 1, 100, read), "%s", wrong[i]);
        json_decref(string);
    }
    assert_false(dx_json_read_grid(json_null(), 0, 1, 100, read));
}

static void the_sort_is_stable_and_orders_floats(void **state)
{
    (void)state;
    enum { COUNT = 3000 };
    static uint64_t keys[2 * COUNT];
    dx_random random = dx_random_start(4, 1);
    for (uint64_t i = 0; i < COUNT; i++)
        keys[i] =
            (uint64_t)dx_float_key(roundf(50 * (float)dx_random_gaussian(&random)) / 7) << 32 | i;
    dx_sort_keys(keys, keys + COUNT, COUNT, 32);
    for (size_t i = 1; i < COUNT; i++) {
        float before = dx_key_float((uint32_t)(keys[i - 1] >> 32));
        float after = dx_key_float((uint32_t)(keys[i] >> 32));
        assert_true(before < after ||
                    (before == after && (uint32_t)keys[i - 1] < (uint32_t)keys[i]));
    }
}

static void count_task(void *counts, size_t task, size_t worker)
{
    ((size_t *)counts)[task] += worker < 4;
}

static void a_team_runs_each_task_once(void **state)
{
    (void)state;
    dx_error error;
    dx_team *team = NULL;
    dx_options *options = options_from("threads=4");
    assert_ok(dx_team_start(options, &team, &error));
    size_t counts[10] = {0};
    for (size_t run = 0; run < 2000; run++)
        dx_team_run(team, run % 10 + 1, count_task, counts);
    for (size_t task = 0; task < 10; task++)
        assert_int_equal(counts[task], 200 * (10 - task));
    dx_team_finish(team);
    dx_options_free(options);
}

/* For two unit Gaussians a distance d apart, the area is Phi(d / sqrt 2). */
static void the_area_stays_right_when_scores_outnumber_the_levels(void **state)
{
    (void)state;
    dx_random random = dx_random_start(5, 1);
    dx_ranking ranking = {0};
    for (size_t i = 0; i < 3 * DX_MOST_LEVELS; i++)
        assert_true(dx_ranking_add(&ranking, dx_random_gaussian(&random) + (double)(i % 2), i % 2));
    assert_true(dx_ranking_settle(&ranking));
    assert_true(ranking.count <= DX_MOST_LEVELS);
    assert_near(dx_ranking_auc(&ranking), 0.5 * erfc(-0.5), 0.0015);
    dx_ranking_free(&ranking);
}

static void folds_are_stratified_and_test_each_row_once(void **state)
{
    (void)state;
    enum { ROWS = 103, FOLDS = 10, ANOMALIES = 34 };
    uint8_t classes[ROWS];
    for (size_t row = 0; row < ROWS; row++)
        classes[row] = row < ANOMALIES;
    dx_folds folds = {.rows = ROWS, .count = FOLDS, .classes = classes, .seed = 9};
    size_t tested[ROWS] = {0};
    for (size_t fold = 0; fold < FOLDS; fold++) {
        uint32_t rows[2 * ROWS];
        size_t training = 0;
        size_t test = 0;
        dx_fold_rows(&folds, 0, fold, rows, &training, &test);
        assert_int_equal(training + test, ROWS);
        assert_in_range(test, 10, 11);
        size_t listed[ROWS] = {0};
        size_t anomalies = 0;
        for (size_t i = 0; i < ROWS; i++) {
            assert_int_equal(listed[rows[i]]++, 0);
            tested[rows[i]] += i >= training;
            anomalies += i >= training && classes[rows[i]];
        }
        assert_in_range(anomalies, 3, 4);
    }
    for (size_t row = 0; row < ROWS; row++)
        assert_int_equal(tested[row], 1);
}

static void ordered_folds_only_look_back(void **state)
{
    (void)state;
    uint8_t classes[100] = {0};
    dx_folds folds = {.rows = 100, .count = 4, .classes = classes, .ordered = true};
    for (size_t fold = 0; fold < 4; fold++) {
        uint32_t rows[200];
        size_t training = 0;
        size_t test = 0;
        dx_fold_rows(&folds, 0, fold, rows, &training, &test);
        assert_int_equal(training, 20 * (fold + 1));
        assert_int_equal(test, 20);
        for (size_t i = 0; i < training + test; i++)
            assert_int_equal(rows[i], i);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exp_and_log_agree_with_libm),
        cmocka_unit_test(gaussians_have_the_right_moments),
        cmocka_unit_test(numbers_survive_being_written),

        cmocka_unit_test(a_grid_survives_being_written_and_nothing_else_is_read),
        cmocka_unit_test(the_sort_is_stable_and_orders_floats),
        cmocka_unit_test(a_team_runs_each_task_once),
        cmocka_unit_test(the_area_stays_right_when_scores_outnumber_the_levels),
        cmocka_unit_test(folds_are_stratified_and_test_each_row_once),
        cmocka_unit_test(ordered_folds_only_look_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
