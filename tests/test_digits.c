/* Numbers as text, against printf. */
#include "support/testing.h"

#include "base/number.h"
#include "base/random.h"

#include <float.h>
#include <stdio.h>

static void assert_as_printf(double value)
{
    char expected[64];
    for (int digits = 1; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(expected, sizeof expected, "%.*g", digits, value);
        assert_string_equal(dx_significant(value, digits).text, expected);
    }
    for (int decimals = 0; !(fabs(value) >= 1e15) && decimals <= 20; decimals++) {
        snprintf(expected, sizeof expected, "%.*f", decimals, value);
        assert_string_equal(dx_fixed(value, decimals).text, expected);
    }
}

static void any_number_is_written_as_by_printf(void **state)
{
    (void)state;
    dx_random random = dx_random_start(5, 1);
    for (int i = 0; i < 10000; i++)
        assert_as_printf(
            ldexp(dx_random_gaussian(&random), (int)dx_random_below(&random, 180) - 110));
    const double edges[] = {0, -0.0, DBL_TRUE_MIN, DBL_MIN, DBL_MAX, INFINITY, -INFINITY, NAN};
    for (size_t i = 0; i < sizeof edges / sizeof *edges; i++)
        assert_as_printf(edges[i]);
}

static void a_half_goes_to_the_even_digit(void **state)
{
    (void)state;
    for (int i = -2000; i < 2000; i++) {
        assert_as_printf(i / 8.0);
        assert_as_printf(i / 4096.0);
    }
}

static void rounding_may_carry_to_the_next_power_of_ten(void **state)
{
    (void)state;
    for (int power = -32; power <= 20; power++) {
        double ten = pow(10, power);
        assert_as_printf(nextafter(ten, INFINITY));
        assert_as_printf(nextafter(ten, 0));
        for (int nines = 0; nines <= 18; nines++)
            assert_as_printf(ten * (1 - 0.5 * pow(10, -nines)));
    }
}

static void whole_numbers_are_padded_but_never_cut(void **state)
{
    (void)state;
    char text[32];
    *dx_write_whole(dx_write_whole(text, 0, 1), 7, 4) = '\0';
    assert_string_equal(text, "00007");
    *dx_write_whole(text, UINT64_MAX, 2) = '\0';
    assert_string_equal(text, "18446744073709551615");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_number_is_written_as_by_printf),
        cmocka_unit_test(a_half_goes_to_the_even_digit),
        cmocka_unit_test(rounding_may_carry_to_the_next_power_of_ten),
        cmocka_unit_test(whole_numbers_are_padded_but_never_cut)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
