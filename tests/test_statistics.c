/* The expected values are SciPy 1.17's, for the same sequences. */
#include "support/testing.h"

#include "base/error.h"
#include "study/statistics.h"

enum { MOST = 100 };

/* (7 i^2 + 3 i) mod `modulus`, less `offset`. A small modulus gives ties and zeros. */
static void fill(double *values, size_t count, size_t modulus, double offset)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (double)((7 * i * i + 3 * i) % modulus) - offset;
}

static void wilcoxon_matches_scipy(void **state)
{
    (void)state;
    static const struct {
        size_t count, modulus;
        double offset, statistic, p;
    } cases[] = {{6, 101, 10.3, 3, 0.15625},
                 {12, 1009, 300.3, 38, 0.9697265625},
                 {50, 10007, 4000.3, 456, 0.08054833435456032},
                 {51, 10007, 4000.3, 499, 0.12423245139859511},
                 {10, 11, 3, 12, 0.46875},
                 {13, 11, 3, 23, 0.404296875},
                 {14, 11, 3, 30, 0.47538399219176164},
                 {40, 17, 5, 179, 0.025190119446388017}};
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        double differences[MOST];
        fill(differences, cases[i].count, cases[i].modulus, cases[i].offset);
        dx_significance test = dx_wilcoxon(differences, cases[i].count);
        assert_near(test.statistic, cases[i].statistic, 0);
        assert_near(test.p, cases[i].p, 1e-12);
    }
}

static void friedman_matches_scipy(void **state)
{
    (void)state;
    static const struct {
        size_t sets, contenders, modulus;
        double statistic, p;
    } cases[] = {{10, 3, 101, 2.512820512820516, 0.28467410153159334},
                 {12, 4, 5, 0.3714285714285909, 0.9460793350147277},
                 {6, 9, 13, 7.6353276353276485, 0.4698777850602861},
                 {5, 8, 1009, 6.400000000000006, 0.49389464996882915}};
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        double scores[MOST];
        double ranks[MOST];
        fill(scores, cases[i].sets * cases[i].contenders, cases[i].modulus, 0);
        dx_significance test = dx_friedman(scores, cases[i].sets, cases[i].contenders, ranks);
        assert_near(test.statistic, cases[i].statistic, 1e-11);
        assert_near(test.p, cases[i].p, 1e-12);
    }
}

static void the_highest_score_ranks_first_and_ties_share(void **state)
{
    (void)state;
    double ranks[3];
    dx_friedman((const double[]){9, 5, 5, 9, 1, 5}, 2, 3, ranks);
    assert_near(ranks[0], 1, 0);
    assert_near(ranks[1], 2.75, 0);
    assert_near(ranks[2], 2.25, 0);
}

static void corrected_t_matches_scipy(void **state)
{
    (void)state;
    static const struct {
        size_t count;
        double ratio, t, p;
    } cases[] = {{2, 0, -3, 0.20483276469913345},
                 {3, 0.5, -0.33435070362285835, 0.7699210765827796},
                 {10, 1 / 9.0, 2.1190839057492514, 0.06313147059730839},
                 {11, 0, 3.008424330172486, 0.013152969536252758},
                 {100, 1 / 9.0, 2.5734308054409047, 0.011552213536994226}};
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        double differences[MOST];
        fill(differences, cases[i].count, 101, 20);
        dx_significance test = dx_corrected_t(differences, cases[i].count, cases[i].ratio);
        assert_near(test.statistic, cases[i].t, 1e-12);
        assert_near(test.p, cases[i].p, 1e-12);
    }
}

static void identical_contenders_do_not_differ(void **state)
{
    (void)state;
    const double zeros[6] = {0};
    double ranks[3];
    assert_near(dx_wilcoxon(zeros, 6).p, 1, 0);
    assert_near(dx_friedman(zeros, 2, 3, ranks).p, 1, 0);
    assert_near(dx_corrected_t(zeros, 6, 0.1).p, 1, 0);
    assert_true(isnan(dx_corrected_t(zeros, 1, 0.1).p));
}

static void holm_steps_down_and_keeps_the_order(void **state)
{
    (void)state;
    const double p[] = {0.01, 0.04, 0.035, 0.005, NAN, 0.01};
    const double expected[] = {0.05, 0.105, 0.105, 0.03, 1, 0.05};
    double adjusted[DX_COUNT(p)];
    dx_holm(p, DX_COUNT(p), adjusted);
    for (size_t i = 0; i < DX_COUNT(p); i++)
        assert_near(adjusted[i], expected[i], 1e-15);
}

static void spread_leaves_out_undefined_values(void **state)
{
    (void)state;
    dx_spread spread = dx_spread_of((const double[]){1, NAN, 3, 5}, 4);
    assert_int_equal(spread.count, 3);
    assert_near(spread.mean, 3, 0);
    assert_near(spread.sd, 2, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wilcoxon_matches_scipy),
        cmocka_unit_test(friedman_matches_scipy),
        cmocka_unit_test(the_highest_score_ranks_first_and_ties_share),
        cmocka_unit_test(corrected_t_matches_scipy),
        cmocka_unit_test(identical_contenders_do_not_differ),
        cmocka_unit_test(holm_steps_down_and_keeps_the_order),
        cmocka_unit_test(spread_leaves_out_undefined_values)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
