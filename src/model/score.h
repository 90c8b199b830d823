/* Scoring a file, batch by batch. */
#ifndef DX_MODEL_SCORE_H
#define DX_MODEL_SCORE_H

#include "model/model.h"

typedef struct dx_scored {
    const dx_table *table;
    size_t first_row;
    const double *scores;
    dx_team *team; /* free for the receiver to use */
} dx_scored;

typedef dx_status (*dx_scored_fn)(void *user, const dx_scored *batch, dx_error *error);

/* A model whose scores depend on other rows gets the whole file as one batch. */
dx_status dx_score_file(const dx_model *model, const char *path, bool with_label,
                        const dx_options *options, dx_scored_fn receive, void *user,
                        dx_error *error);

/* The same for a table, which is one batch. */
dx_status dx_score_table(const dx_model *model, const dx_table *table, const dx_options *options,
                         dx_scored_fn receive, void *user, dx_error *error);

#endif
