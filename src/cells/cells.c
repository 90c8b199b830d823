#include "cells/cells.h"

enum { CELLS, SAMPLES, MEAN, DEVIATION };
static const dx_option known[] = {
    [CELLS] = {"cells", DX_OPTION_INTEGER, "N", "100", "Cells in the pool", 1, DX_MOST_CELLS},
    [SAMPLES] = {"cells-per-row", DX_OPTION_INTEGER, "N", "10", "Cells that sample each row", 1,
                 DX_MOST_SAMPLES},
    [MEAN] = {"migration-mean", DX_OPTION_NUMBER, "X", "5", "The mean of the migration thresholds",
              -1e9, 1e9},
    [DEVIATION] = {"migration-deviation", DX_OPTION_NUMBER, "X", "1", "Their standard deviation", 0,
                   1e9}};
const dx_option_group dx_cell_options =
    DX_OPTION_GROUP("Cells (paper, classic, deterministic)", DX_FOR_TRAINING, known);
const dx_option *const dx_cells_option = &known[CELLS];

dx_status dx_cells_from_options(dx_cells *cells, const dx_options *options, uint64_t seed,
                                dx_arena *arena, dx_error *error)
{
    size_t count = dx_option_integer(options, &known[CELLS]);
    size_t samples = dx_option_integer(options, &known[SAMPLES]);
    if (samples > count)
        return dx_fail(error, DX_BAD_USAGE, "--cells-per-row (%zu) cannot exceed --cells (%zu)",
                       samples, count);
    float *thresholds = dx_new(arena, float, count);
    if (!thresholds)
        return dx_no_memory(error);
    double mean = dx_option_number(options, &known[MEAN]);
    double deviation = dx_option_number(options, &known[DEVIATION]);
    dx_random random = dx_random_start(seed, 0xce115);
    for (size_t i = 0; i < count; i++)
        thresholds[i] = (float)(mean + deviation * dx_random_gaussian(&random));
    *cells = (dx_cells){(uint32_t)count, (uint32_t)samples, (uint32_t)seed, thresholds};
    return DX_OK;
}

json_t *dx_cells_to_json(const dx_cells *cells)
{
    return json_pack("{sI sI so}", "per_row", (json_int_t)cells->samples, "seed",
                     (json_int_t)cells->seed, "migration_thresholds",
                     dx_json_floats(cells->migration_thresholds, cells->count));
}

dx_status dx_cells_from_json(dx_cells *cells, json_t *object, dx_arena *arena, dx_error *error)
{
    json_int_t samples = 0;
    json_int_t seed = 0;
    json_t *saved = NULL;
    json_unpack(object, "{sI sI so}", "per_row", &samples, "seed", &seed, "migration_thresholds",
                &saved);
    size_t count = json_array_size(saved);
    const float *thresholds = dx_json_read_floats(saved, count, arena);
    if (!thresholds || count > DX_MOST_CELLS || samples < 1 ||
        (size_t)samples > dx_min(count, DX_MOST_SAMPLES))
        return dx_fail(error, DX_BAD_INPUT, "its cells are not valid");
    *cells = (dx_cells){(uint32_t)count, (uint32_t)samples, (uint32_t)seed, thresholds};
    return DX_OK;
}
