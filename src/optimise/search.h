/* The one loop, and the one set of stopping rules, that drives every optimiser. */
#ifndef DX_OPTIMISE_SEARCH_H
#define DX_OPTIMISE_SEARCH_H

#include "base/options.h"

extern const dx_option *const dx_seed_option;

/* A method may change the plan that it read. */
typedef struct dx_search_plan {
    const dx_optimiser *optimiser; /* NULL for "none" */
    size_t population;
    size_t iterations;  /* the first population is iteration 1; 0 is no limit */
    size_t evaluations; /* an exact budget; 0 is no limit */
    double target;      /* stop at this fitness; NaN is no target */
    uint64_t seed;
    bool budget_given; /* false if the limits are only the defaults */
} dx_search_plan;

dx_search_plan dx_search_plan_from_options(const dx_options *options);

/* The best so far, after an iteration that improved it and after the last. */
typedef struct dx_search_step {
    size_t evaluations;
    double fitness;
    double held_out; /* NaN without a monitor */
} dx_search_step;

typedef enum dx_stop { DX_STOP_ITERATIONS, DX_STOP_EVALUATIONS, DX_STOP_TARGET } dx_stop;

/* What a search did. A zeroed record is empty. */
typedef struct dx_search_record {
    double fitness;
    size_t iterations, evaluations;
    dx_stop stop;
    double monitor_seconds;
    dx_search_step *steps;
    size_t step_count, step_capacity;
} dx_search_record;

/* Fills `best` with the best candidate ever evaluated; with no optimiser that is the centre.
 * `monitor`, unless NULL, scores each new best on held-out rows for the record, and never steers.
 * The caller frees the record whether or not the search succeeds. */
dx_status dx_search(const dx_problem *problem, const dx_problem *monitor,
                    const dx_search_plan *plan, const dx_options *options, double *best,
                    dx_search_record *record, dx_error *error);
void dx_search_record_free(dx_search_record *record);

#endif
