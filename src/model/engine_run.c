/* Running a table or a file through an engine. */
#include "io/scan.h"
#include "model/engine_state.h"
#include "model/ordered.h"

#define BATCH 4096

typedef struct feeder {
    const dx_model *model;
    dx_pulled_fn receive;
    void *user;
    dx_pulled pulled;
    float *rows; /* [DX_CONTEXT_ROWS][features] */
    dx_arena arena;
} feeder;

static dx_status start_feeder(feeder *f, size_t antigens, dx_error *error)
{
    f->rows = dx_new(&f->arena, float, DX_CONTEXT_ROWS * f->model->schema.feature_count);
    if (!f->rows)
        return dx_no_memory(error);
    return dx_engine_new(f->model, antigens, &f->pulled.engine, error);
}

static dx_status drain(feeder *f, dx_error *error)
{
    dx_engine *engine = f->pulled.engine;
    for (dx_outcome outcome; dx_detector_pull(&engine->memory, &outcome);) {
        engine->pulled = outcome;
        f->pulled.row = outcome.record;
        f->pulled.score = dx_engine_score(engine);
        DX_TRY(f->receive(f->user, &f->pulled, error));
    }
    return DX_OK;
}

static dx_status feed_frame(feeder *f, const dx_frame *frame, dx_error *error)
{
    dx_context_columns columns;
    DX_TRY(dx_context_bind(&columns, frame->schema, frame->table, error));
    for (size_t first = 0; first < frame->rows; first += DX_CONTEXT_ROWS) {
        size_t count = dx_min(DX_CONTEXT_ROWS, frame->rows - first);
        dx_context context;
        dx_context_read(&columns, first, count, &context);
        dx_read_rows(frame, first, count, f->rows);
        for (size_t i = 0; i < count; i++) {
            dx_engine_push_keys(f->pulled.engine, f->rows + i * frame->schema->feature_count,
                                context.times[i], context.antigens[i], context.peers[i]);
            DX_TRY(drain(f, error));
        }
    }
    return DX_OK;
}

static dx_status feed(void *user, const dx_table *table, size_t first_row, dx_error *error)
{
    feeder *f = user;
    f->pulled.batch = table;
    f->pulled.batch_first_row = first_row;
    dx_frame frame;
    dx_status status = dx_frame_bind(&frame, &f->model->schema, table, error);
    if (status == DX_OK)
        status = feed_frame(f, &frame, error);
    dx_frame_free(&frame);
    return status;
}

static dx_status finish_feeder(feeder *f, dx_status status, dx_error *error)
{
    if (status == DX_OK) {
        dx_engine_flush(f->pulled.engine);
        status = drain(f, error);
    }
    dx_engine_free(f->pulled.engine);
    dx_arena_free(&f->arena);
    return status;
}

dx_status dx_engine_run_table(const dx_model *model, const dx_table *table, dx_pulled_fn receive,
                              void *user, dx_error *error)
{
    feeder f = {model, receive, user};
    dx_status status = start_feeder(&f, dx_min(table->rows + 1, DX_MOST_ANTIGENS), error);
    if (status == DX_OK)
        status = feed(&f, table, 0, error);
    return finish_feeder(&f, status, error);
}

dx_status dx_engine_run_file(const dx_model *model, const char *path, const dx_options *options,
                             dx_pulled_fn receive, void *user, dx_error *error)
{
    dx_team *team = NULL;
    DX_TRY(dx_team_start(options, &team, error));
    feeder f = {model, receive, user};
    dx_status status = start_feeder(&f, DX_MOST_ANTIGENS, error);
    dx_scan scan = {.schema = &model->schema, .receive = feed, .user = &f};
    if (status == DX_OK)
        status = dx_scan_file(path, &scan, options, team, error);
    dx_team_finish(team);
    f.pulled.batch = NULL;
    return finish_feeder(&f, status, error);
}

static dx_status store_score(void *scores, const dx_pulled *pulled, dx_error *error)
{
    (void)error;
    ((double *)scores)[pulled->row] = pulled->score;
    return DX_OK;
}

dx_status dx_ordered_score(const dx_model *model, const dx_table *table, double *scores,
                           dx_error *error)
{
    return dx_engine_run_table(model, table, store_score, scores, error);
}

typedef struct batch {
    dx_scores_fn receive;
    void *user;
    size_t first, count;
    double scores[BATCH];
} batch;

static dx_status hand_on(batch *b, dx_error *error)
{
    if (b->count && !b->receive(b->user, b->first, b->scores, b->count))
        return dx_fail(error, DX_CANCELLED, "interrupted");
    b->first += b->count;
    b->count = 0;
    return DX_OK;
}

static dx_status batch_score(void *user, const dx_pulled *pulled, dx_error *error)
{
    batch *b = user;
    b->scores[b->count++] = pulled->score;
    return b->count == BATCH ? hand_on(b, error) : DX_OK;
}

dx_status dx_ordered_predict_file(const dx_model *model, const char *path,
                                  const dx_options *options, dx_scores_fn receive, void *user,
                                  dx_error *error)
{
    batch b = {receive, user};
    DX_TRY(dx_engine_run_file(model, path, options, batch_score, &b, error));
    return hand_on(&b, error);
}
