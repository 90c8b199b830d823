/* MCAV and K-alpha of a table in memory. tests/cli/test_classic.py works this example through. */
#include "support/testing.h"

static dx_error error;

static dx_table *calls(void)
{
    static const uint8_t danger[] = {3, 0, 2, 0, 4, 0};
    static const uint8_t safe[] = {0, 2, 0, 1, 0, 3};
    static const uint8_t process[] = {2, 0, 2, 0, 2, 0};
    static const char *const names[] = {"shell", "absent", "scan"};
    dx_table *table = NULL;
    assert_ok(dx_table_new(6, &table, &error));
    assert_ok(dx_table_add_numbers(table, "d", (dx_array){danger, DX_U8, 1}, &error));
    assert_ok(dx_table_add_numbers(table, "s", (dx_array){safe, DX_U8, 1}, &error));
    assert_ok(
        dx_table_add_categories(table, "who", (dx_array){process, DX_U8, 1}, names, 3, &error));
    return table;
}

static bool check_types(void *user, const dx_antigen_type *types, size_t count)
{
    assert_int_equal(count, 2);
    assert_string_equal(types[0].name, "scan");
    assert_int_equal(types[0].rows, 3);
    assert_near(types[0].mcav, 2.0 / 3, 1e-12);
    assert_near(types[0].k_alpha, 0.5, 1e-12);
    assert_string_equal(types[1].name, "shell");
    assert_near(types[1].mcav, 0, 0);
    assert_near(types[1].k_alpha, -5.0 / 12, 1e-12);
    return ++*(int *)user == 1;
}

static void an_unlabelled_table_is_reported_by_antigen(void **state)
{
    (void)state;
    dx_table *table = calls();
    dx_options *options = options_from("method=deterministic ordered antigen=who danger=d safe=s "
                                       "signal-maximum=4 cells=3 max-lifespan=2");
    dx_model *model = NULL;
    assert_ok(dx_table_assign_roles(table, options, &error));
    assert_ok(dx_train(table, options, &model, &error));
    int reports = 0;
    assert_ok(dx_predict_antigens(model, table, NULL, check_types, &reports, &error));
    assert_fails(dx_predict_antigens(model, table, NULL, check_types, &reports, &error),
                 DX_CANCELLED, "interrupted");
    dx_model_free(model);
    dx_options_free(options);
    dx_table_free(table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unlabelled_table_is_reported_by_antigen)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
