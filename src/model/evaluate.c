/* Evaluating one model on a table or a file. */
#include "model/evaluation.h"
#include "model/score.h"

#include <stdlib.h>

/* Hands over a finished evaluation, or frees a failed one. */
static dx_status conclude(dx_status status, dx_evaluation *made, dx_evaluation **evaluation)
{
    if (status == DX_OK)
        *evaluation = made;
    else
        dx_evaluation_free(made);
    return status;
}

dx_status dx_evaluate_table(const dx_model *model, const dx_table *table, dx_team *team,
                            dx_evaluation **evaluation, dx_error *error)
{
    dx_evaluation *made = NULL;
    DX_TRY(dx_evaluation_new(&made, error));
    double *scores = malloc((table->rows + 1) * sizeof *scores);
    dx_status status = scores ? dx_score(model, table, team, scores, error) : dx_no_memory(error);
    if (status == DX_OK)
        status = dx_evaluation_add(made, model, table, scores, team, error);
    if (status == DX_OK)
        status = dx_evaluation_finish(made, error);
    free(scores);
    return conclude(status, made, evaluation);
}

/* A label that training never saw takes the default class. That suits a new attack type, but where
 * no label is known at all, the file spells its labels another way and the figures would be wrong.
 */
static dx_status check_labels(const dx_evaluation *evaluation, const dx_model *model,
                              const dx_options *options, dx_error *error)
{
    if (evaluation->metrics.rows == 0)
        return dx_fail(error, DX_BAD_INPUT, "no row has a label, so there is nothing to evaluate");
    const char *example = NULL;
    size_t unseen = 0;
    for (size_t i = 0; i < evaluation->labels.count; i++)
        if (!evaluation->label_tallies[i].trained && unseen++ == 0)
            example = evaluation->label_tallies[i].name;
    const dx_labelling *labelling = &model->schema.labelling;
    if (unseen == evaluation->labels.count && unseen > 1)
        return dx_fail(error, DX_BAD_INPUT,
                       "none of these labels (such as '%s') was in training, where normal rows "
                       "were '%s'; spell the labels as the training file did",
                       example, labelling->names[DX_NORMAL]);
    if (unseen > 0)
        dx_note(options, "labels that were not in training count as %s: '%s'%s",
                labelling->others_normal ? "normal" : "anomalies", example,
                unseen > 1 ? " and others" : "");
    if (evaluation->unlabelled > 0)
        dx_note(options, "rows with no label, left out: %zu", (size_t)evaluation->unlabelled);
    return DX_OK;
}

dx_status dx_evaluate(const dx_model *model, const dx_table *table, const dx_options *options,
                      dx_evaluation **evaluation, dx_error *error)
{
    dx_model labelled = *model;
    const dx_column *labels = dx_table_role(table, DX_ROLE_LABEL);
    if (!model->schema.columns[DX_ROLE_LABEL] && labels) {
        labelled.schema.columns[DX_ROLE_LABEL] = labels->name;
        labelled.schema.labelling = table->labelling;
        model = &labelled;
    }
    dx_team *team = NULL;
    DX_TRY(dx_team_start(options, &team, error));
    dx_evaluation *made = NULL;
    dx_status status = dx_evaluate_table(model, table, team, &made, error);
    dx_team_finish(team);
    if (status == DX_OK)
        status = check_labels(made, model, options, error);
    return conclude(status, made, evaluation);
}

typedef struct evaluating {
    const dx_model *model;
    dx_evaluation *evaluation;
} evaluating;

static dx_status add_batch(void *user, const dx_scored *batch, dx_error *error)
{
    const evaluating *e = user;
    return dx_evaluation_add(e->evaluation, e->model, batch->table, batch->scores, batch->team,
                             error);
}

dx_status dx_evaluate_file(const dx_model *model, const char *path, const dx_options *options,
                           dx_evaluation **evaluation, dx_error *error)
{
    evaluating e = {model, NULL};
    DX_TRY(dx_evaluation_new(&e.evaluation, error));
    dx_status status = dx_score_file(model, path, true, options, add_batch, &e, error);
    if (status == DX_OK)
        status = dx_evaluation_finish(e.evaluation, error);
    if (status == DX_OK)
        status = check_labels(e.evaluation, model, options, error);
    return conclude(status, e.evaluation, evaluation);
}
