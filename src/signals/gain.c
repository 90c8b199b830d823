#include "signals/gain.h"

#include "base/maths.h"

#include <math.h>

/* A place between two values, by what lies before it. */
typedef struct cut {
    uint32_t rows, anomalies, values;
} cut;

double *dx_entropy_table(size_t rows, dx_arena *arena)
{
    double *table = dx_new(arena, double, rows + 1);
    for (size_t n = 2; table && n <= rows; n++)
        table[n] = (double)n * dx_log((double)n) / DX_LN2;
    return table;
}

/* The class entropy of the rows between two cuts, times their number. */
static double bits_between(const double *table, const cut *from, const cut *to)
{
    size_t rows = to->rows - from->rows;
    size_t anomalies = to->anomalies - from->anomalies;
    return table[rows] - (table[anomalies] + table[rows - anomalies]);
}

/* Lists the two ends, and the cuts between. The best cut never parts two values that hold the same
 * single class, so those are left out. */
static const cut *list_cuts(const uint64_t *sorted, size_t rows, cut *cuts)
{
    cut *last = cuts;
    *last = (cut){0};
    int previous = -1; /* the one class of the previous value, or -1 */
    for (size_t start = 0, end = 0; start < rows; start = end) {
        uint32_t anomalies = 0;
        for (; end < rows && sorted[end] >> 32 == sorted[start] >> 32; end++)
            anomalies += (uint32_t)sorted[end];
        int only = anomalies == 0 ? 0 : anomalies == end - start ? 1 : -1;
        cut next = {(uint32_t)end, last->anomalies + anomalies, last->values + 1};
        last += only < 0 || only != previous;
        *last = next;
        previous = only;
    }
    return last;
}

/* The MDL rule, with the number of possible cuts in place of the number of rows. */
static bool worth_cutting(const double *table, const cut *from, const cut *at, const cut *to)
{
    double whole = bits_between(table, from, to);
    double left = bits_between(table, from, at);
    double right = bits_between(table, at, to);
    /* k x entropy for each part: a part with one class has no entropy, so k is always 2. */
    double delta =
        dx_log(7) / DX_LN2 - 2 * (whole / (to->rows - from->rows) - left / (at->rows - from->rows) -
                                  right / (to->rows - at->rows));
    return whole - left - right > dx_log(to->values - from->values - 1) / DX_LN2 + delta;
}

/* The bits that remain after cutting. Recursing into the smaller part bounds the depth. */
static double bits_after_cuts(const double *table, const cut *from, const cut *to)
{
    double settled = 0;
    for (;;) {
        const cut *best = NULL;
        double least = bits_between(table, from, to);
        for (const cut *at = from + 1; at < to; at++) {
            double bits = bits_between(table, from, at) + bits_between(table, at, to);
            if (bits < least) {
                least = bits;
                best = at;
            }
        }
        if (!best || !worth_cutting(table, from, best, to))
            return settled + bits_between(table, from, to);
        if (best - from < to - best) {
            settled += bits_after_cuts(table, from, best);
            from = best;
        } else {
            settled += bits_after_cuts(table, best, to);
            to = best;
        }
    }
}

double dx_information_gain(const uint64_t *sorted, size_t rows, bool categorical,
                           const double *entropy_table, void *spare)
{
    const cut *first = spare;
    const cut *last = list_cuts(sorted, rows, spare);
    double remaining = categorical ? 0 : bits_after_cuts(entropy_table, first, last);
    for (const cut *at = first; categorical && at < last; at++)
        remaining += bits_between(entropy_table, at, at + 1);
    return fmax(0, (bits_between(entropy_table, first, last) - remaining) / (double)rows);
}
