#include "study/convergence.h"

#include <stdlib.h>

/* A run's best after this many evaluations, or NaN before its first step. */
static double best_after(const dx_run_result *result, double evaluations, bool held_out)
{
    double value = NAN;
    for (size_t i = 0; i < result->step_count; i++)
        if ((double)result->steps[i].evaluations <= evaluations)
            value = held_out ? result->steps[i].held_out : result->steps[i].fitness;
    return isfinite(value) ? value : NAN;
}

bool dx_convergence_of(const dx_entry *entry, dx_convergence *curve)
{
    double start = 0;
    double end = 0;
    for (size_t i = 0; entry->scored && i < entry->run_count; i++) {
        const dx_run_result *result = &entry->runs[i].result;
        if (result->step_count > 0) {
            start = fmax(start, (double)result->steps[0].evaluations);
            end = fmax(end, result->evaluations);
        }
    }
    double *values = end > start ? calloc(entry->run_count + 1, sizeof *values) : NULL;
    if (!values)
        return false;
    for (size_t point = 0; point < DX_CURVE_POINTS; point++) {
        /* Most of the gain comes early, so that is where the points are closest. */
        double share = (double)point / (DX_CURVE_POINTS - 1);
        curve->evaluations[point] = round(start + (end - start) * share * share);
        for (size_t side = 0; side < 2; side++) {
            for (size_t i = 0; i < entry->run_count; i++)
                values[i] = best_after(&entry->runs[i].result, curve->evaluations[point], side);
            dx_spread spread = dx_spread_of(values, entry->run_count);
            curve->mean[side][point] = spread.mean;
            curve->sd[side][point] = spread.sd;
        }
    }
    free(values);
    return true;
}
