#include "model/score.h"

#include "io/scan.h"
#include "model/ordered.h"

#include <math.h>
#include <stdlib.h>

dx_status dx_score(const dx_model *model, const dx_table *table, dx_team *team, double *scores,
                   dx_error *error)
{
    if (model->schema.ordered)
        return dx_ordered_score(model, table, scores, error);
    dx_frame frame;
    dx_status status = dx_frame_bind(&frame, &model->schema, table, error);
    if (status == DX_OK && frame.rows > 0)
        status = model->method->score(model->fitted.state, &frame, team, scores, error);
    dx_frame_free(&frame);
    return status;
}

dx_status dx_predict(const dx_model *model, const dx_table *table, const dx_options *options,
                     double *scores, dx_error *error)
{
    dx_team *team = NULL;
    DX_TRY(dx_team_start(options, &team, error));
    dx_status status = dx_score(model, table, team, scores, error);
    dx_team_finish(team);
    return status;
}

double dx_score_row(const dx_model *model, const float *values)
{
    if (!dx_scores_rows_alone(model))
        return NAN;
    return model->method->score_row(model->fitted.state, values, model->isa);
}

typedef struct scoring {
    const dx_model *model;
    dx_team *team;
    double *scores;
    size_t capacity;
    dx_scored_fn receive;
    void *user;
} scoring;

static dx_status score_batch(void *user, const dx_table *batch, size_t first_row, dx_error *error)
{
    scoring *s = user;
    if (!dx_grow(&s->scores, &s->capacity, batch->rows, sizeof *s->scores))
        return dx_no_memory(error);
    DX_TRY(dx_score(s->model, batch, s->team, s->scores, error));
    return s->receive(s->user, &(dx_scored){batch, first_row, s->scores, s->team}, error);
}

dx_status dx_score_file(const dx_model *model, const char *path, bool with_label,
                        const dx_options *options, dx_scored_fn receive, void *user,
                        dx_error *error)
{
    scoring s = {.model = model, .receive = receive, .user = user};
    DX_TRY(dx_team_start(options, &s.team, error));
    dx_scan scan = {.schema = &model->schema,
                    .with_label = with_label,
                    .whole = !dx_scores_rows_alone(model),
                    .receive = score_batch,
                    .user = &s};
    dx_status status = dx_scan_file(path, &scan, options, s.team, error);
    dx_team_finish(s.team);
    free(s.scores);
    return status;
}

typedef struct receiver {
    dx_scores_fn receive;
    void *user;
} receiver;

static dx_status pass_scores(void *user, const dx_scored *batch, dx_error *error)
{
    const receiver *to = user;
    if (to->receive(to->user, batch->first_row, batch->scores, batch->table->rows))
        return DX_OK;
    return dx_fail(error, DX_CANCELLED, "interrupted");
}

dx_status dx_predict_file(const dx_model *model, const char *path, const dx_options *options,
                          dx_scores_fn receive, void *user, dx_error *error)
{
    if (model->schema.ordered)
        return dx_ordered_predict_file(model, path, options, receive, user, error);
    return dx_score_file(model, path, false, options, pass_scores, &(receiver){receive, user},
                         error);
}
