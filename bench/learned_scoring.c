/* Times scoring in memory beside LightGBM's C interface; bench/learned_speed.py runs it.
 *
 *     learned_scoring MODEL FILE LIGHTGBM_LIBRARY LIGHTGBM_MODEL MATRIX THREADS
 *
 * MATRIX holds FILE's rows as LightGBM wants them: floats, row by row. Prints nanoseconds a row:
 * Dendrix's and LightGBM's for the whole table, then for one row at a time. */
#include "model/model.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define SINGLE_ROWS ((size_t)5000)
#define REPEATS 3

typedef struct workload {
    dx_arena arena;
    size_t rows, columns, features, single_rows;
    double *scores;
    dx_options *options;
    dx_model *model;
    dx_table *table;
    float *our_rows, *their_rows;
    void *booster, *fast;
    char parameters[64];
    int (*predict)(void *, const void *, int, int32_t, int32_t, int, int, int, int, const char *,
                   int64_t *, double *);
    int (*predict_row)(void *, const void *, int64_t *, double *);
} workload;

static dx_error error;

static void insist(bool holds, const char *message)
{
    if (!holds) {
        fprintf(stderr, "learned_scoring: %s\n", message);
        exit(1);
    }
}

static void load_ours(workload *w, const char *model, const char *file, const char *threads)
{
    w->options = dx_options_new();
    insist(dx_options_set(w->options, "threads", threads, &error) == DX_OK &&
               dx_options_set(w->options, "label", "label", &error) == DX_OK &&
               dx_model_load(model, &w->model, &error) == DX_OK &&
               dx_table_read(&file, 1, w->options, &w->table, &error) == DX_OK,
           error.message);
    w->rows = dx_table_rows(w->table);
    w->single_rows = dx_min(w->rows, SINGLE_ROWS);
    w->features = dx_model_feature_count(w->model);
    w->scores = dx_new(&w->arena, double, w->rows);
    w->our_rows = dx_new(&w->arena, float, (w->single_rows * w->features));
    insist(!w->arena.failed, "out of memory");
    dx_frame frame;
    insist(dx_frame_bind(&frame, &w->model->schema, w->table, &error) == DX_OK, error.message);
    for (size_t i = 0; i < w->single_rows * w->features; i++)
        dx_frame_read(&frame, i % w->features, i / w->features, 1, &w->our_rows[i]);
    dx_frame_free(&frame);
}

static void bind_function(void *library, const char *name, void *function)
{
    insist(library && (*(void **)function = dlsym(library, name)), name);
}

static void load_theirs(workload *w, const char *path, const char *model, const char *matrix)
{
    int (*create)(const char *, int *, void **) = NULL;
    int (*count_columns)(void *, int *) = NULL;
    int (*prepare)(void *, int, int, int, int, int32_t, const char *, void **) = NULL;
    void *library = dlopen(path, RTLD_NOW);
    bind_function(library, "LGBM_BoosterCreateFromModelfile", &create);
    bind_function(library, "LGBM_BoosterGetNumFeature", &count_columns);
    bind_function(library, "LGBM_BoosterPredictForMatSingleRowFastInit", &prepare);
    bind_function(library, "LGBM_BoosterPredictForMat", &w->predict);
    bind_function(library, "LGBM_BoosterPredictForMatSingleRowFast", &w->predict_row);
    int trees = 0;
    int columns = 0;
    insist(!create(model, &trees, &w->booster) && !count_columns(w->booster, &columns) &&
               !prepare(w->booster, 0, 0, -1, 0, columns, "num_threads=1", &w->fast),
           "LightGBM cannot load its model");
    w->columns = (size_t)columns;
    w->their_rows = dx_new(&w->arena, float, (w->rows * w->columns));
    FILE *file = fopen(matrix, "rb");
    insist(file && w->their_rows &&
               fread(w->their_rows, w->columns * sizeof(float), w->rows, file) == w->rows,
           "cannot read the matrix");
    fclose(file);
}

static size_t our_table(workload *w)
{
    insist(dx_predict(w->model, w->table, w->options, w->scores, &error) == DX_OK, error.message);
    return w->rows;
}

static size_t their_table(workload *w)
{
    int64_t count = 0;
    w->predict(w->booster, w->their_rows, 0, (int32_t)w->rows, (int32_t)w->columns, 1, 0, 0, -1,
               w->parameters, &count, w->scores);
    return (size_t)count;
}

static size_t our_rows(workload *w)
{
    for (size_t row = 0; row < w->single_rows; row++)
        w->scores[row] = dx_score_row(w->model, w->our_rows + row * w->features);
    return w->single_rows;
}

static size_t their_rows(workload *w)
{
    int64_t count = 0;
    for (size_t row = 0; row < w->single_rows; row++)
        w->predict_row(w->fast, w->their_rows + row * w->columns, &count, &w->scores[row]);
    return w->single_rows;
}

int main(int count, char **arguments)
{
    insist(count == 7, "needs MODEL FILE LIGHTGBM_LIBRARY LIGHTGBM_MODEL MATRIX THREADS");
    workload w = {0};
    load_ours(&w, arguments[1], arguments[2], arguments[6]);
    load_theirs(&w, arguments[3], arguments[4], arguments[5]);
    snprintf(w.parameters, sizeof w.parameters, "num_threads=%s", arguments[6]);
    size_t (*const works[])(workload *) = {our_table, their_table, our_rows, their_rows};
    for (size_t i = 0; i < DX_COUNT(works); i++) {
        double best = INFINITY;
        for (int repeat = 0; repeat < REPEATS; repeat++) {
            double start = dx_seconds();
            double rows = (double)works[i](&w);
            best = fmin(best, (dx_seconds() - start) / rows);
        }
        printf("%.1f\n", best * 1e9);
    }
    dx_table_free(w.table);
    dx_model_free(w.model);
    dx_options_free(w.options);
    dx_arena_free(&w.arena);
    return 0;
}
