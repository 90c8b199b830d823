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

#endif
