/* A table that is built once and written as terminal text, HTML or LaTeX. One that is too wide for
 * its page is written in several blocks, each repeating the first column. */
#ifndef DX_REPORT_GRID_H
#define DX_REPORT_GRID_H

#include "base/arena.h"
#include "base/writer.h"

typedef struct dx_grid_cell {
    const char *text;   /* NULL shows as a dash */
    const char *spread; /* follows a plus-minus sign, or is NULL */
    bool best;
} dx_grid_cell;

typedef struct dx_grid {
    const char *title;
    const char *note;             /* or NULL */
    const char **groups;          /* a heading over neighbouring columns that share it, or NULL */
    const char **headings;        /* one for each column */
    dx_grid_cell *cells;          /* row by row; the first column names the row */
    size_t columns, rows, totals; /* the last `totals` rows sum up the others */
} dx_grid;

/* An empty grid with room for `most_rows`. False means that the arena failed. */
bool dx_grid_start(dx_grid *grid, size_t columns, size_t most_rows, dx_arena *arena);

/* Adds a row, and returns its cells from the second on. */
dx_grid_cell *dx_grid_add_row(dx_grid *grid, const char *name);

/* Text for a terminal must hold no control characters; the other two escape it. */
typedef void (*dx_grid_writer)(dx_writer *out, const dx_grid *grid);
void dx_put_grid_text(dx_writer *out, const dx_grid *grid);
void dx_put_grid_html(dx_writer *out, const dx_grid *grid);
void dx_put_grid_latex(dx_writer *out, const dx_grid *grid);

/* A paragraph, wrapped for a terminal. */
void dx_put_wrapped(dx_writer *out, const char *text);

#endif
