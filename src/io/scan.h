/* Reading a file for scoring: names and types come from a model's schema. */
#ifndef DX_IO_SCAN_H
#define DX_IO_SCAN_H

#include "base/team.h"
#include "table/schema.h"

/* Receives consecutive rows, in a table that lasts until it returns. It runs on the calling thread,
 * and may use the team. */
typedef dx_status (*dx_batch_fn)(void *user, const dx_table *batch, size_t first_row,
                                 dx_error *error);

typedef struct dx_scan {
    const dx_schema *schema;
    bool with_label; /* the label column is wanted, and its absence is an error */
    bool whole;      /* all rows come in one batch; otherwise memory stays constant */
    dx_batch_fn receive;
    void *user;
} dx_scan;

/* A batch has the schema's needed features and its time, antigen and peer columns, under the
 * schema's names. No other column is parsed. */
dx_status dx_scan_file(const char *path, const dx_scan *scan, const dx_options *options,
                       dx_team *team, dx_error *error);

/* A model that scores each row by itself, as in dx_method. */
typedef struct dx_scorer_of_columns {
    void (*score)(const void *state, float *values, size_t stride, size_t rows, dx_isa isa,
                  double *scores);
    const void *state;
    size_t spare_columns;
} dx_scorer_of_columns;

/* Whether dx_scan_scores can serve. The order of day and month in a time may take many rows to
 * settle, so a schema with times needs tables. */
bool dx_can_scan_scores(const dx_schema *schema);

/* The same scores, errors and notes as from scoring the batches of dx_scan_file, but faster.
 * `receive` runs on the calling thread. */
dx_status dx_scan_scores(const char *path, const dx_schema *schema,
                         const dx_scorer_of_columns *scorer, const dx_options *options,
                         dx_scores_fn receive, void *user, dx_error *error);

#endif
