#include "metrics/threshold.h"

#include "base/sort.h"

#include <stdlib.h>

/* The rows by falling score, each in the low half of a key. The caller frees them. */
static uint64_t *rank(const dx_weighed_scores *rows)
{
    uint64_t *keys = reallocarray(NULL, 2 * rows->count, sizeof *keys);
    if (!keys)
        return NULL;
    for (size_t i = 0; i < rows->count; i++)
        keys[i] = (uint64_t)dx_float_key(-rows->score[i]) << 32 | i;
    dx_sort_keys(keys, keys + rows->count, rows->count, 32);
    return keys;
}

dx_status dx_threshold_for_objective(const dx_weighed_scores *rows, const dx_objective *objective,
                                     double *threshold, dx_error *error)
{
    uint64_t *keys = rank(rows);
    if (!keys)
        return dx_no_memory(error);
    dx_confusion counts = {0};
    for (size_t i = 0; i < rows->count; i++) {
        counts.tn += rows->normal_weight[i];
        counts.fn += rows->anomaly_weight[i];
    }
    double best = dx_objective_value(objective, counts);
    *threshold = rows->score[(uint32_t)keys[0]] + 0.5;
    for (size_t i = 0; i < rows->count; i++) {
        uint32_t row = (uint32_t)keys[i];
        counts.tp += rows->anomaly_weight[row];
        counts.fn -= rows->anomaly_weight[row];
        counts.fp += rows->normal_weight[row];
        counts.tn -= rows->normal_weight[row];
        double score = rows->score[row];
        double next = i + 1 < rows->count ? rows->score[(uint32_t)keys[i + 1]] : score - 1;
        double value = next < score ? dx_objective_value(objective, counts) : best;
        if (value > best) {
            best = value;
            *threshold = (score + next) / 2;
        }
    }
    free(keys);
    return DX_OK;
}

/* A fresh row is as likely to take any rank among n rows, so it exceeds the kth highest with
 * probability k / (n + 1). */
dx_status dx_threshold_for_false_alarms(const dx_weighed_scores *rows, double rate,
                                        double *threshold, dx_error *error)
{
    uint64_t *keys = rank(rows);
    if (!keys)
        return dx_no_memory(error);
    double total = 0;
    double normal_rows = 0;
    for (size_t i = 0; i < rows->count; i++) {
        total += rows->normal_weight[i];
        normal_rows += rows->normal_weight[i] > 0;
    }
    double one_row = total / fmax(normal_rows, 1);
    double flagged = 0;
    *threshold = rows->score[(uint32_t)keys[0]];
    for (size_t i = 0; i < rows->count; i++) {
        uint32_t row = (uint32_t)keys[i];
        if (!(rows->normal_weight[row] > 0))
            continue;
        if (flagged > 0 && flagged + one_row > rate * (total + one_row))
            break;
        *threshold = rows->score[row];
        flagged += rows->normal_weight[row];
    }
    free(keys);
    return DX_OK;
}
