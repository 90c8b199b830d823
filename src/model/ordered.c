#include "model/ordered.h"

#include "io/scan.h"
#include "model/engine_state.h"
#include "signals/learned/learned.h"
#include "signals/stream/timeline.h"

#include <math.h>
#include <string.h>

#define BATCH 4096

static dx_status fit_on_timeline(dx_model *model, dx_training *training, dx_timeline *timeline,
                                 dx_error *error)
{
    const dx_frame *frame = training->frame;
    bool has_own_cells = model->method == &dx_learned;
    DX_TRY(dx_timeline_build(timeline, frame, !has_own_cells, training->options, error));
    double *scores = dx_new(&timeline->arena, double, frame->rows);
    if (!scores)
        return dx_no_memory(error);
    scores[0] = NAN;
    training->timeline = timeline;
    training->held_out_scores = scores;
    model->order = timeline->order;
    if (has_own_cells)
        model->method = &dx_learned_stream;
    DX_TRY(model->method->fit(training, &model->fitted, error));
    if (isnan(scores[0]))
        DX_TRY(dx_ordered_score(model, frame->table, scores, error));
    return DX_OK;
}

dx_status dx_ordered_fit(dx_model *model, const dx_training *training, dx_error *error)
{
    dx_training timed = *training;
    dx_timeline timeline = {0};
    dx_status status = fit_on_timeline(model, &timed, &timeline, error);
    dx_arena_free(&timeline.arena);
    return status;
}

json_t *dx_ordered_to_json(const dx_model *model)
{
    if (!model->schema.ordered)
        return json_null();
    return json_pack("{so}", "max_delay", dx_order_to_json(&model->order));
}

dx_status dx_ordered_load(dx_model *model, json_t *document, dx_error *error)
{
    json_t *stream = json_object_get(document, "stream");
    DX_TRY(dx_order_from_json(&model->order, json_object_get(stream, "max_delay"), &model->schema,
                              error));
    if (model->method == &dx_learned)
        model->method = &dx_learned_stream;
    return model->method->load(json_object_get(document, "parameters"), &model->schema,
                               &model->fitted, error);
}

dx_status dx_model_detector(const dx_model *model, dx_arena *arena, dx_detector *detector,
                            dx_error *error)
{
    const dx_method *method = model->method;
    *detector = (dx_detector){0};
    if (!model->schema.ordered && method == &dx_learned) {
        dx_stream_model alone = {0};
        dx_stream_row_by_row(&alone, model->fitted.state);
        *detector = alone.detector;
    } else if (!model->schema.ordered || !method->detector) {
        return dx_fail(error, DX_BAD_USAGE,
                       "this %s model pools a shuffle of its whole input, so it cannot follow a "
                       "stream; train it with --ordered or --time",
                       method->name);
    } else if (!method->detector(&model->fitted, arena, detector)) {
        return dx_no_memory(error);
    }
    detector->order = model->order;
    detector->feature_count = (uint32_t)model->schema.feature_count;
    return DX_OK;
}

/* Feeds tables to an engine, and hands on its scores in batches. */
typedef struct feeder {
    const dx_model *model;
    dx_engine *engine;
    dx_scores_fn receive;
    void *user;
    float *rows; /* [DX_CONTEXT_ROWS][features] */
    double *scores;
    size_t first, count; /* of the rows in `scores` */
    dx_arena arena;
} feeder;

static dx_status start_feeder(feeder *f, size_t antigens, dx_error *error)
{
    f->rows = dx_new(&f->arena, float, DX_CONTEXT_ROWS * f->model->schema.feature_count);
    f->scores = dx_new(&f->arena, double, BATCH);
    if (f->arena.failed)
        return dx_no_memory(error);
    return dx_engine_new(f->model, antigens, &f->engine, error);
}

static dx_status hand_on(feeder *f, dx_error *error)
{
    if (f->count && !f->receive(f->user, f->first, f->scores, f->count))
        return dx_fail(error, DX_CANCELLED, "interrupted");
    f->first += f->count;
    f->count = 0;
    return DX_OK;
}

static dx_status drain(feeder *f, dx_error *error)
{
    while (dx_detector_pull(&f->engine->memory, &f->engine->pulled)) {
        f->scores[f->count++] = dx_engine_score(f->engine);
        if (f->count == BATCH)
            DX_TRY(hand_on(f, error));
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
            dx_engine_push_keys(f->engine, f->rows + i * frame->schema->feature_count,
                                context.times[i], context.antigens[i], context.peers[i]);
            DX_TRY(drain(f, error));
        }
    }
    return DX_OK;
}

static dx_status feed(void *user, const dx_table *table, size_t first_row, dx_error *error)
{
    (void)first_row;
    feeder *f = user;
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
        dx_engine_flush(f->engine);
        status = drain(f, error);
    }
    if (status == DX_OK)
        status = hand_on(f, error);
    dx_engine_free(f->engine);
    dx_arena_free(&f->arena);
    return status;
}

static bool copy_scores(void *user, size_t first_row, const double *scores, size_t count)
{
    memcpy((double *)user + first_row, scores, count * sizeof *scores);
    return true;
}

dx_status dx_ordered_score(const dx_model *model, const dx_table *table, double *scores,
                           dx_error *error)
{
    feeder f = {.model = model, .receive = copy_scores, .user = scores};
    dx_status status = start_feeder(&f, dx_min(table->rows + 1, DX_MOST_ANTIGENS), error);
    if (status == DX_OK)
        status = feed(&f, table, 0, error);
    return finish_feeder(&f, status, error);
}

dx_status dx_ordered_predict_file(const dx_model *model, const char *path,
                                  const dx_options *options, dx_scores_fn receive, void *user,
                                  dx_error *error)
{
    dx_team *team = NULL;
    DX_TRY(dx_team_start(options, &team, error));
    feeder f = {.model = model, .receive = receive, .user = user};
    dx_status status = start_feeder(&f, DX_MOST_ANTIGENS, error);
    dx_scan scan = {.schema = &model->schema, .receive = feed, .user = &f};
    if (status == DX_OK)
        status = dx_scan_file(path, &scan, options, team, error);
    dx_team_finish(team);
    return finish_feeder(&f, status, error);
}
