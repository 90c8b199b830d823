/* Charts for the HTML reports. Each is one <figure>, drawn at about the width of a phone. A `style`
 * picks a colour, a dash pattern and a marker together, so that none relies on colour alone. */
#ifndef DX_REPORT_CHART_H
#define DX_REPORT_CHART_H

#include "base/number.h"
#include "report/page.h"

typedef struct dx_axis {
    const char *title;
    double least, most;
    bool percent;            /* label a fraction as a percentage */
    const dx_digits *labels; /* evenly spaced from end to end, or NULL for round numbers */
    size_t label_count;
} dx_axis;

/* Widens an axis to hold `values`. Start from least = INFINITY and most = -INFINITY. */
void dx_axis_cover(dx_axis *axis, const double *values, size_t count);

typedef struct dx_series {
    size_t style;
    size_t count;
    const double *x, *y;      /* a point with a NaN is skipped */
    const double *low, *high; /* a band, or NULL */
    bool guide;               /* a thin line of reference */
    bool marked;              /* the last point has a marker */
} dx_series;

void dx_put_line_chart(dx_writer *out, const char *caption, dx_axis x, dx_axis y,
                       const dx_series *series, size_t count);

/* The key to styles 0 to count - 1. */
void dx_put_legend(dx_writer *out, const char *const *names, size_t count);

/* The style of a bar that is only there for reference. */
#define DX_MUTED SIZE_MAX

typedef struct dx_bar {
    const char *name;
    double value; /* a negative one extends to the left */
    const char *label;
    size_t style;
} dx_bar;

/* The scale reaches at least from 0 to `reach`. `caption` may be NULL. */
void dx_put_bars(dx_writer *out, const char *caption, const dx_bar *bars, size_t count,
                 double reach);

typedef struct dx_rank_row {
    const char *name;
    double mean_rank;
    size_t style;
    size_t last_alike; /* the rows from this one to that are not told apart by any test */
} dx_rank_row;

/* A critical-difference diagram (Demsar 2006) with one row for each contender, the best first. */
void dx_put_rank_diagram(dx_writer *out, const char *caption, const dx_rank_row *rows,
                         size_t count);

#endif
