/* Fitting, loading and scoring a model whose rows have an order. */
#ifndef DX_MODEL_ORDERED_H
#define DX_MODEL_ORDERED_H

#include "model/engine.h"
#include "model/model.h"

/* Both stand in for the method's own, and replace dx_learned with dx_learned_stream. */
dx_status dx_ordered_fit(dx_model *model, const dx_training *training, dx_error *error);
dx_status dx_ordered_load(dx_model *model, json_t *document, dx_error *error);

/* The document's "stream" section, or JSON's null for independent rows. */
json_t *dx_ordered_to_json(const dx_model *model);

/* The whole detector of a model that can follow a stream. What it points to lives in the model and
 * in `arena`. A learned model of independent rows gives one whose cells decide at once. */
dx_status dx_model_detector(const dx_model *model, dx_arena *arena, dx_detector *detector,
                            dx_error *error);

/* A verdict that was just pulled, so that dx_engine_explain and dx_engine_values are about it. */
typedef struct dx_pulled {
    dx_engine *engine;
    size_t row;
    double score;
    /* The rows being pushed, which may start after `row`. NULL once a file has ended. */
    const dx_table *batch;
    size_t batch_first_row;
} dx_pulled;

typedef dx_status (*dx_pulled_fn)(void *user, const dx_pulled *pulled, dx_error *error);

/* Each runs the rows through a new engine, and flushes it at the end. A file takes constant memory.
 */
dx_status dx_engine_run_table(const dx_model *model, const dx_table *table, dx_pulled_fn receive,
                              void *user, dx_error *error);
dx_status dx_engine_run_file(const dx_model *model, const char *path, const dx_options *options,
                             dx_pulled_fn receive, void *user, dx_error *error);
dx_status dx_ordered_score(const dx_model *model, const dx_table *table, double *scores,
                           dx_error *error);
dx_status dx_ordered_predict_file(const dx_model *model, const char *path,
                                  const dx_options *options, dx_scores_fn receive, void *user,
                                  dx_error *error);

#endif
