/* Times one feature through the C API, and prints the seconds.
 *
 *     calls FEATURE FILE MODEL [NAME=VALUE]...
 *
 * FEATURE is one of `features` below. Loading the file and the model is not timed, except by
 * `load`. `record` gives the time for one row; so does `lightgbm-record`, for which
 * LIGHTGBM_LIBRARY and LIGHTGBM_MODEL name LightGBM's library and its model of the same table. */
#include "model/model.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RECORDS 2000

typedef struct subject {
    const char *path;
    dx_options *options;
    dx_table *table;
    dx_model *model;
    dx_arena arena;
    double *scores;
    float *records;
    size_t record_count;
    void *lightgbm;
    int (*lightgbm_predict)(void *config, const void *row, int64_t *count, double *score);
    dx_error error;
} subject;

static dx_status load(subject *s)
{
    dx_table *table = NULL;
    dx_status status = dx_table_read(&s->path, 1, s->options, &table, &s->error);
    dx_table_free(table);
    return status;
}

static dx_status train(subject *s)
{
    dx_model *model = NULL;
    dx_status status = dx_train(s->table, s->options, &model, &s->error);
    dx_model_free(model);
    return status;
}

static dx_status cv(subject *s)
{
    dx_evaluation *evaluation = NULL;
    dx_status status = dx_cross_validate(s->table, s->options, &evaluation, &s->error);
    dx_evaluation_free(evaluation);
    return status;
}

static dx_status predict(subject *s)
{
    return dx_predict(s->model, s->table, s->options, s->scores, &s->error);
}

static dx_status evaluate(subject *s)
{
    dx_evaluation *evaluation = NULL;
    dx_status status = dx_evaluate(s->model, s->table, s->options, &evaluation, &s->error);
    dx_evaluation_free(evaluation);
    return status;
}

static bool keep_logit(void *scores, const dx_explanation *explanation)
{
    ((double *)scores)[explanation->row] = explanation->logit;
    return true;
}

static dx_status explain(subject *s)
{
    return dx_explain(s->model, s->table, s->options, keep_logit, s->scores, &s->error);
}

static dx_status watch(subject *s)
{
    dx_stream *stream = NULL;
    DX_TRY(dx_stream_new(s->model, s->options, (dx_listener){0}, &stream, &s->error));
    dx_status status = dx_stream_push_table(stream, s->table, &s->error);
    if (status == DX_OK)
        status = dx_stream_finish(stream, &s->error);
    dx_stream_free(stream);
    return status;
}

static dx_status compare(subject *s)
{
    dx_comparison *comparison = NULL;
    dx_status status =
        dx_compare(&(dx_data_set){"table", s->table, NULL}, 1, s->options, &comparison, &s->error);
    dx_comparison_free(comparison);
    return status;
}

static dx_status record(subject *s)
{
    size_t features = s->model->schema.feature_count;
    for (size_t i = 0; i < s->record_count; i++)
        s->scores[i] = dx_score_row(s->model, s->records + i * features);
    return DX_OK;
}

/* LGBM_BoosterPredictForMatSingleRowFast, on float32 rows and one thread. */
static dx_status open_lightgbm(subject *s)
{
    void *library = dlopen(getenv("LIGHTGBM_LIBRARY"), RTLD_NOW);
    int (*load_model)(const char *, int *, void **) = NULL;
    int (*prepare)(void *, int, int, int, int, int32_t, const char *, void **) = NULL;
    *(void **)&load_model = dlsym(library, "LGBM_BoosterCreateFromModelfile");
    *(void **)&prepare = dlsym(library, "LGBM_BoosterPredictForMatSingleRowFastInit");
    *(void **)&s->lightgbm_predict = dlsym(library, "LGBM_BoosterPredictForMatSingleRowFast");
    int iterations = 0;
    void *booster = NULL;
    if (!load_model || !prepare || !s->lightgbm_predict ||
        load_model(getenv("LIGHTGBM_MODEL"), &iterations, &booster) != 0 ||
        prepare(booster, 0, 0, -1, 0, (int32_t)s->model->schema.feature_count, "num_threads=1",
                &s->lightgbm) != 0)
        return dx_fail(&s->error, DX_BAD_USAGE, "cannot load LightGBM or its model");
    return DX_OK;
}

static dx_status lightgbm_record(subject *s)
{
    if (!s->lightgbm)
        DX_TRY(open_lightgbm(s));
    size_t features = s->model->schema.feature_count;
    int64_t count = 0;
    for (size_t i = 0; i < s->record_count; i++)
        s->lightgbm_predict(s->lightgbm, s->records + i * features, &count, &s->scores[i]);
    return DX_OK;
}

static const struct feature {
    const char *name;
    dx_status (*run)(subject *s);
    bool per_record;
} features[] = {{"load", load},
                {"train", train},
                {"cv", cv},
                {"predict", predict},
                {"evaluate", evaluate},
                {"explain", explain},
                {"watch", watch},
                {"compare", compare},
                {"record", record, true},
                {"lightgbm-record", lightgbm_record, true}};

/* Every feature is read, as a caller would have them all, even those that the model does not need.
 */
static dx_status copy_records(subject *s)
{
    dx_schema schema = {0};
    dx_frame frame = {0};
    dx_status status = dx_schema_from_table(&schema, s->table, &s->error);
    if (status == DX_OK)
        status = dx_frame_bind(&frame, &schema, s->table, &s->error);
    s->record_count = dx_min(RECORDS, s->table->rows);
    s->records = dx_new(&s->arena, float, (s->record_count * schema.feature_count));
    for (size_t i = 0; status == DX_OK && i < s->record_count * schema.feature_count; i++)
        dx_frame_read(&frame, i % schema.feature_count, i / schema.feature_count, 1,
                      &s->records[i]);
    dx_frame_free(&frame);
    dx_schema_free(&schema);
    return status;
}

static dx_status measure(subject *s, const struct feature *feature, int argc, char **argv)
{
    for (int i = 4; i < argc; i++) {
        const char *name = strsep(&argv[i], "=");
        DX_TRY(dx_options_set(s->options, name, argv[i], &s->error));
    }
    DX_TRY(dx_table_read(&s->path, 1, s->options, &s->table, &s->error));
    DX_TRY(dx_model_load(argv[3], &s->model, &s->error));
    s->scores = dx_new(&s->arena, double, s->table->rows);
    DX_TRY(copy_records(s));
    double least = 1e9;
    for (double until = dx_seconds() + 0.5, start; (start = dx_seconds()) < until;) {
        DX_TRY(feature->run(s));
        double seconds = dx_seconds() - start;
        least = seconds < least ? seconds : least;
    }
    printf("%.4g\n", feature->per_record ? least / (double)s->record_count : least);
    return DX_OK;
}

int main(int argc, char **argv)
{
    subject s = {.path = argc > 3 ? argv[2] : NULL, .options = dx_options_new()};
    dx_status status = dx_fail(&s.error, DX_BAD_USAGE, "usage: FEATURE FILE MODEL [NAME=VALUE]...");
    for (size_t i = 0; s.path && i < DX_COUNT(features); i++)
        if (strcmp(features[i].name, argv[1]) == 0)
            status = measure(&s, &features[i], argc, argv);
    if (status != DX_OK)
        fprintf(stderr, "calls: %s\n", s.error.message);
    dx_arena_free(&s.arena);
    dx_model_free(s.model);
    dx_table_free(s.table);
    dx_options_free(s.options);
    return status != DX_OK;
}
