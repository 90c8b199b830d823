/* A run: one fit and its score. Apart from its time, the result depends only on the study and the
 * run's place in it, so any thread or process may perform any run. */
#ifndef DX_STUDY_RUN_H
#define DX_STUDY_RUN_H

#include "base/json.h"
#include "metrics/confusion.h"
#include "optimise/search.h"

/* In the order of the paper's Tables II and III, and then ours. */
typedef enum dx_measure {
    DX_MEASURE_ACCURACY,
    DX_MEASURE_SENSITIVITY,
    DX_MEASURE_SPECIFICITY,
    DX_MEASURE_F,
    DX_MEASURE_PRECISION,
    DX_MEASURE_RECALL,
    DX_MEASURE_BALANCED,
    DX_MEASURE_MCC,
    DX_MEASURE_AUC,
    DX_MEASURE_FITNESS,
    DX_MEASURE_BASELINE, /* from here on, none can rank contenders */
    DX_MEASURE_SECONDS,
    DX_MEASURE_EVALUATIONS,
    DX_MEASURE_KEPT,
    DX_MEASURE_COUNT
} dx_measure;

typedef struct dx_measure_names {
    const char *key, *choice, *title; /* in JSON and CSV, on the command line, in tables */
} dx_measure_names;

const dx_measure_names *dx_measure_named(dx_measure measure);

typedef struct dx_run_result {
    dx_confusion counts;
    double auc;
    double training_rows;
    double seconds; /* of training, without the held-out curve */
    double fitness, evaluations;
    double kept; /* 1 if the model uses the search's result, 0 if not, NaN with no search */
    dx_search_step *steps;
    size_t step_count;
} dx_run_result;

typedef struct dx_run {
    size_t set, contender, repeat, fold;
    uint32_t seed; /* of the fit; the same for every contender */
    bool done;
    dx_run_result result;
} dx_run;

/* Fills `result` for run `index`; the caller frees its steps. `progress` may be NULL. */
dx_status dx_run_perform(const dx_comparison *study, size_t index, dx_progress_fn progress,
                         void *user, dx_run_result *result, dx_error *error);

/* NaN where it is undefined. */
double dx_run_measure(const dx_run_result *result, dx_measure measure);

/* An exact round trip. Reading trusts nothing, and gives false with nothing to free. */
json_t *dx_run_to_json(const dx_run_result *result);
bool dx_run_from_json(const json_t *saved, dx_run_result *result);

#endif
