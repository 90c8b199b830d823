/* A run's measures, and its saved form. */
#include "study/run.h"

#include <stdlib.h>

const dx_measure_names *dx_measure_named(dx_measure measure)
{
    static const dx_measure_names names[DX_MEASURE_COUNT] = {
        {"accuracy", "accuracy", "Accuracy"},
        {"sensitivity", "sensitivity", "Sensitivity"},
        {"specificity", "specificity", "Specificity"},
        {"f_measure", "f-measure", "F-measure"},
        {"precision", "precision", "Precision"},
        {"recall", "recall", "Recall"},
        {"balanced_accuracy", "balanced-accuracy", "Balanced accuracy"},
        {"mcc", "mcc", "MCC"},
        {"auc", "auc", "AUC"},
        {"fitness", "fitness", "Training fitness"},
        {"baseline", NULL, "Larger class"},
        {"seconds", NULL, "Training time"},
        {"evaluations", NULL, "Evaluations"},
        {"search_kept", NULL, "Search kept"}};
    return &names[measure];
}

double dx_run_measure(const dx_run_result *result, dx_measure measure)
{
    dx_confusion c = result->counts;
    const double values[DX_MEASURE_COUNT] = {[DX_MEASURE_ACCURACY] = dx_accuracy(c),
                                             [DX_MEASURE_SENSITIVITY] = dx_sensitivity(c),
                                             [DX_MEASURE_SPECIFICITY] = dx_specificity(c),
                                             [DX_MEASURE_F] = dx_f_measure(c),
                                             [DX_MEASURE_PRECISION] = dx_precision(c),
                                             [DX_MEASURE_RECALL] = dx_sensitivity(c),
                                             [DX_MEASURE_BALANCED] = dx_balanced_accuracy(c),
                                             [DX_MEASURE_MCC] = dx_mcc(c),
                                             [DX_MEASURE_AUC] = result->auc,
                                             [DX_MEASURE_FITNESS] = result->fitness,
                                             [DX_MEASURE_BASELINE] = dx_baseline(c),
                                             [DX_MEASURE_SECONDS] = result->seconds,
                                             [DX_MEASURE_EVALUATIONS] = result->evaluations,
                                             [DX_MEASURE_KEPT] = result->kept};
    return isfinite(values[measure]) ? values[measure] : NAN;
}

/* The saved form is one list of numbers: the fields, then three for each step. */
#define FIELDS(r)                                                                                  \
    {                                                                                              \
        &(r)->counts.tp, &(r)->counts.fp, &(r)->counts.tn, &(r)->counts.fn, &(r)->auc,             \
            &(r)->training_rows, &(r)->seconds, &(r)->fitness, &(r)->evaluations, &(r)->kept       \
    }

json_t *dx_run_to_json(const dx_run_result *result)
{
    const double *const fields[] = FIELDS(result);
    json_t *saved = json_array();
    for (size_t i = 0; i < DX_COUNT(fields); i++)
        dx_json_append(&saved, dx_json_number(*fields[i]));
    for (size_t i = 0; i < result->step_count; i++) {
        dx_json_append(&saved, json_integer((json_int_t)result->steps[i].evaluations));
        dx_json_append(&saved, dx_json_number(result->steps[i].fitness));
        dx_json_append(&saved, dx_json_number(result->steps[i].held_out));
    }
    return saved;
}

static double number_at(const json_t *saved, size_t index)
{
    const json_t *value = json_array_get(saved, index);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

bool dx_run_from_json(const json_t *saved, dx_run_result *result)
{
    double *const fields[] = FIELDS(result);
    size_t size = json_array_size(saved);
    if (size < DX_COUNT(fields) || (size - DX_COUNT(fields)) % 3 != 0)
        return false;
    size_t step_count = (size - DX_COUNT(fields)) / 3;
    dx_search_step *steps = calloc(step_count + 1, sizeof *steps);
    if (!steps)
        return false;
    *result = (dx_run_result){.steps = steps, .step_count = step_count};
    size_t at = 0;
    for (; at < DX_COUNT(fields); at++)
        *fields[at] = number_at(saved, at);
    for (; at < size; at += 3)
        *steps++ = (dx_search_step){(size_t)json_integer_value(json_array_get(saved, at)),
                                    number_at(saved, at + 1), number_at(saved, at + 2)};
    return true;
}
