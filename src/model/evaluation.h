/* Verdicts compared with labels, gathered over any number of batches or folds. */
#ifndef DX_MODEL_EVALUATION_H
#define DX_MODEL_EVALUATION_H

#include "metrics/confusion.h"
#include "metrics/ranking.h"
#include "model/model.h"

typedef struct dx_tally {
    uint64_t rows[2][2]; /* by class, then by verdict */
    dx_ranking ranking;
} dx_tally;

/* The rows of one original label, such as an attack type. */
typedef struct dx_label_tally {
    const char *name; /* as first spelled */
    uint64_t rows, flagged;
    bool anomaly;
    bool trained; /* the label was among those of the training table */
} dx_label_tally;

/* For ordered rows: the incidents that `watch` would open, against the labels. */
typedef struct dx_incident_tally {
    uint64_t attacks, incidents, false_incidents;
    double days;
    bool timed;
    double *delays; /* to the detection of each attack that was found */
    size_t found, capacity;
} dx_incident_tally;

dx_status dx_incident_tally_add(dx_incident_tally *tally, const dx_model *model,
                                const dx_table *table, const double *scores, const uint8_t *classes,
                                dx_error *error);
bool dx_incident_tally_merge(dx_incident_tally *into, const dx_incident_tally *from);
void dx_incident_tally_settle(dx_incident_tally *tally);
json_t *dx_incident_tally_to_json(const dx_incident_tally *tally);

struct dx_evaluation {
    const char *method;
    const char *names[2]; /* of the verdicts */
    bool ordered;
    uint64_t unlabelled;
    dx_tally tally;
    dx_tally shuffled; /* for ordered rows: the same model on the rows shuffled */
    dx_incident_tally incidents;
    dx_words labels; /* in canonical form */
    dx_label_tally *label_tallies;
    size_t label_capacity;
    dx_metrics metrics; /* of `tally`, once finished */
    json_t *extras;     /* more members for the JSON document, such as the folds */
    dx_arena arena;
};

dx_status dx_evaluation_new(dx_evaluation **evaluation, dx_error *error);

/* Counts a table's rows, given their scores. The table must hold the model's label column. */
dx_status dx_evaluation_add(dx_evaluation *evaluation, const dx_model *model, const dx_table *table,
                            const double *scores, dx_team *team, dx_error *error);

/* Adds all of `from`, which is finished. */
dx_status dx_evaluation_merge(dx_evaluation *evaluation, const dx_evaluation *from,
                              dx_error *error);

/* Settles the rankings and fills the metrics. */
dx_status dx_evaluation_finish(dx_evaluation *evaluation, dx_error *error);

/* dx_evaluate on a given team, with no check that any row has a label. */
dx_status dx_evaluate_table(const dx_model *model, const dx_table *table, dx_team *team,
                            dx_evaluation **evaluation, dx_error *error);

/* The "labels" of the JSON document: normal ones first, then by size. */
json_t *dx_evaluation_labels(const dx_evaluation *evaluation);

#endif
