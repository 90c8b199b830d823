/* Making, saving and loading a cell population. */
#ifndef DX_CELLS_CELLS_H
#define DX_CELLS_CELLS_H

#include "base/json.h"
#include "base/options.h"
#include "cells/population.h"

#define DX_MOST_CELLS 8000
#define DX_MOST_SAMPLES 255

extern const dx_option_group dx_cell_options;
extern const dx_option *const dx_cells_option;

/* Draws the migration thresholds into `arena`. */
dx_status dx_cells_from_options(dx_cells *cells, const dx_options *options, uint64_t seed,
                                dx_arena *arena, dx_error *error);

json_t *dx_cells_to_json(const dx_cells *cells);
dx_status dx_cells_from_json(dx_cells *cells, json_t *object, dx_arena *arena, dx_error *error);

#endif
