/* The tests that compare contenders. Every p-value is two-sided, and agrees with SciPy's defaults.
 * `scores` and `differences` are finite. */
#ifndef DX_STUDY_STATISTICS_H
#define DX_STUDY_STATISTICS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct dx_spread {
    size_t count;    /* of the values that are not NaN */
    double mean, sd; /* NaN with too few; the deviation divides by count - 1 */
} dx_spread;

dx_spread dx_spread_of(const double *values, size_t count);

typedef struct dx_significance {
    double statistic, p;
    bool favours_first; /* of a paired test: it leans to positive differences */
} dx_significance;

/* Friedman's chi-square, corrected for ties, over `sets` rows of `contenders` scores. Also fills
 * `mean_ranks`, where 1 is the highest score and ties share their mean rank. */
dx_significance dx_friedman(const double *scores, size_t sets, size_t contenders,
                            double *mean_ranks);

/* Wilcoxon's signed-rank test, with zeros dropped. The statistic is the smaller rank sum. */
dx_significance dx_wilcoxon(const double *differences, size_t count);

/* Nadeau and Bengio's (2003) paired t-test, for runs whose training rows overlap: the variance of
 * the mean is s^2 (1 / count + test_to_train), not s^2 / count. Fewer than two runs give NaN. */
dx_significance dx_corrected_t(const double *differences, size_t count, double test_to_train);

/* Holm's step-down adjustment for making `count` tests. NaN counts as 1. */
void dx_holm(const double *p, size_t count, double *adjusted);

#endif
