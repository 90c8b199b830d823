#include "report/chart.h"

#include "base/arena.h"

#include <math.h>
#include <stdio.h>

#define STYLES 9
static const char *const dashes[STYLES] = {"none", "7 3", "2 2",         "9 3 2 3", "4 4",
                                           "12 3", "1 4", "6 2 2 2 2 2", "14 3 5 3"};

/* Outlines about the current point: disc, square, triangle, diamond, wedge. */
static const char *const markers[] = {"m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "m-3.5-3.5h7v7h-7z",
                                      "m0-5l5 8.5h-10z", "m0-5l5 5l-5 5l-5-5z", "m0 5l5-8.5h-10z"};

static dx_digits pixels(double value) { return dx_fixed(value, 1); }

static void begin_figure(dx_writer *out, const char *caption, int width, int height)
{
    dx_put(out, "<figure>");
    dx_put_element(out, "figcaption", NULL, "%s", caption);
    dx_putf(out, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"", width, height);
    dx_put_html(out, caption);
    dx_put(out, "\">\n");
}

static void end_figure(dx_writer *out) { dx_put(out, "</svg></figure>\n"); }

#define START "text-anchor=\"start\""
#define MIDDLE "text-anchor=\"middle\""
#define END "text-anchor=\"end\""

/* SVG text does not wrap, so it is cut to `room` characters. */
static void put_text(dx_writer *out, double x, double y, const char *attributes, const char *text,
                     size_t room)
{
    size_t size = 0;
    for (size_t shown = 0; text[size]; size++)
        if ((text[size] & 0xc0) != 0x80 && ++shown > room)
            break;
    char cut[256];
    snprintf(cut, sizeof cut, "%.*s%s", (int)size, text, text[size] ? "\u2026" : "");
    dx_putf(out, "<text x=\"%s\" y=\"%s\" %s>", pixels(x).text, pixels(y).text, attributes);
    dx_put_html(out, cut);
    dx_put(out, "</text>\n");
}

static void put_segment(dx_writer *out, const char *kind, double x0, double y0, double x1,
                        double y1)
{
    dx_putf(out, "<path class=\"%s\" d=\"M%s %sL%s %s\"/>", kind, pixels(x0).text, pixels(y0).text,
            pixels(x1).text, pixels(y1).text);
}

static void put_marker(dx_writer *out, size_t style, double x, double y)
{
    dx_putf(out, "<path class=\"mark s%zu\" d=\"M%s %s%s\"/>", style % STYLES, pixels(x).text,
            pixels(y).text, markers[style % DX_COUNT(markers)]);
}

static void begin_line(dx_writer *out, size_t style)
{
    dx_putf(out, "<polyline class=\"line s%zu\" stroke-dasharray=\"%s\" points=\"", style % STYLES,
            dashes[style % STYLES]);
}

/* ---- Lines and bands ---- */

enum { WIDTH = 320, HEIGHT = 220, LEFT = 54, RIGHT = 298, TOP = 10, BOTTOM = 180 };

void dx_axis_cover(dx_axis *axis, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (isfinite(values[i])) {
            axis->least = fmin(axis->least, values[i]);
            axis->most = fmax(axis->most, values[i]);
        }
    }
}

/* Moves the ends out to round numbers, unless there are labels, and returns the count of ticks. */
static size_t settle(dx_axis *axis)
{
    if (axis->labels)
        return axis->label_count;
    if (!(axis->most - axis->least > 1e-6)) {
        axis->most = isfinite(axis->most) ? axis->most : 1;
        axis->least = axis->most - 0.01;
    }
    double rough = (axis->most - axis->least) / 5;
    double unit = pow(10, floor(log10(rough)));
    double leading = rough / unit - 1e-9;
    double step = unit * (leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10);
    axis->least = floor(axis->least / step + 1e-9) * step;
    axis->most = ceil(axis->most / step - 1e-9) * step;
    return (size_t)lround((axis->most - axis->least) / step) + 1;
}

static dx_digits tick_label(const dx_axis *axis, size_t tick, size_t ticks)
{
    if (axis->labels)
        return axis->labels[tick];
    double span = axis->most - axis->least;
    double value = axis->least + span * (double)tick / (double)(ticks - 1);
    return dx_significant(fabs(value) < span * 1e-9 ? 0 : value * (axis->percent ? 100 : 1), 6);
}

static double place(const dx_axis *axis, double value, double from, double to)
{
    double share = (value - axis->least) / (axis->most - axis->least);
    return from + (to - from) * fmin(fmax(share, 0), 1);
}

static void put_axes(dx_writer *out, dx_axis *x, dx_axis *y)
{
    size_t ticks = settle(y);
    for (size_t i = 0; i < ticks; i++) {
        double at = BOTTOM + (TOP - BOTTOM) * (double)i / (double)(ticks - 1);
        put_segment(out, "rule", LEFT, at, RIGHT, at);
        put_text(out, LEFT - 6, at + 4, END, tick_label(y, i, ticks).text, 8);
    }
    ticks = settle(x);
    for (size_t i = 0; i < ticks; i++) {
        double at = LEFT + (RIGHT - LEFT) * (double)i / (double)(ticks - 1);
        put_segment(out, "rule", at, BOTTOM, at, BOTTOM + 4);
        put_text(out, at, BOTTOM + 17, MIDDLE, tick_label(x, i, ticks).text, 9);
    }
    put_text(out, (LEFT + RIGHT) / 2.0, HEIGHT - 5, MIDDLE, x->title, 40);
    put_text(out, -(TOP + BOTTOM) / 2.0, 11, MIDDLE " transform=\"rotate(-90)\"", y->title, 24);
}

static void put_point(dx_writer *out, const dx_axis *x, const dx_axis *y, double across, double up)
{
    if (!isnan(across) && !isnan(up))
        dx_putf(out, "%s,%s ", pixels(place(x, across, LEFT, RIGHT)).text,
                pixels(place(y, up, BOTTOM, TOP)).text);
}

/* Bands grow fainter as they grow in number, so that their overlap stays light. */
static void put_band(dx_writer *out, const dx_axis *x, const dx_axis *y, const dx_series *series,
                     size_t among)
{
    dx_putf(out, "<polygon class=\"band s%zu\" opacity=\"%s\" points=\"", series->style % STYLES,
            dx_fixed(fmin(0.16, 0.32 / (double)among), 3).text);
    for (size_t i = 0; i < series->count; i++)
        put_point(out, x, y, series->x[i], series->high[i]);
    for (size_t i = series->count; i-- > 0;)
        put_point(out, x, y, series->x[i], series->low[i]);
    dx_put(out, "\"/>\n");
}

static void put_line(dx_writer *out, const dx_axis *x, const dx_axis *y, const dx_series *series)
{
    if (series->guide)
        dx_put(out, "<polyline class=\"guide\" points=\"");
    else
        begin_line(out, series->style);
    for (size_t i = 0; i < series->count; i++)
        put_point(out, x, y, series->x[i], series->y[i]);
    dx_put(out, "\"/>\n");
    size_t last = series->count - 1;
    if (series->marked && series->count > 0 && !isnan(series->x[last] + series->y[last]))
        put_marker(out, series->style, place(x, series->x[last], LEFT, RIGHT),
                   place(y, series->y[last], BOTTOM, TOP));
}

void dx_put_line_chart(dx_writer *out, const char *caption, dx_axis x, dx_axis y,
                       const dx_series *series, size_t count)
{
    begin_figure(out, caption, WIDTH, HEIGHT);
    put_axes(out, &x, &y);
    for (size_t i = 0; i < count; i++)
        if (series[i].low)
            put_band(out, &x, &y, &series[i], count);
    for (size_t i = 0; i < count; i++)
        put_line(out, &x, &y, &series[i]);
    end_figure(out);
}

void dx_put_legend(dx_writer *out, const char *const *names, size_t count)
{
    dx_put(out, "<div class=\"legend\">");
    for (size_t i = 0; i < count; i++) {
        dx_put(out, "<span><svg viewBox=\"0 0 44 12\" aria-hidden=\"true\">");
        begin_line(out, i);
        dx_put(out, "0,6 38,6\"/>");
        put_marker(out, i, 38, 6);
        dx_put(out, "</svg>");
        dx_put_html(out, names[i]);
        dx_put(out, "</span>\n");
    }
    dx_put(out, "</div>\n");
}

/* ---- Bars, which are HTML so that long names wrap ---- */

void dx_put_bars(dx_writer *out, const char *caption, const dx_bar *bars, size_t count,
                 double reach)
{
    dx_axis scale = {.least = 0, .most = reach};
    for (size_t i = 0; i < count; i++)
        dx_axis_cover(&scale, &bars[i].value, 1);
    dx_put(out, "<figure>");
    if (caption)
        dx_put_element(out, "figcaption", NULL, "%s", caption);
    dx_put(out, "<div class=\"bars\">\n");
    for (size_t i = 0; i < count; i++) {
        double from = place(&scale, fmin(bars[i].value, 0), 0, 100);
        double to = place(&scale, fmax(bars[i].value, 0), 0, 100);
        dx_put_element(out, "span", NULL, "%s", bars[i].name);
        dx_putf(out, "<div><i class=\"s%zu\" style=\"margin-left:%s%%;width:%s%%\"></i></div>",
                bars[i].style == DX_MUTED ? STYLES : bars[i].style % STYLES, pixels(from).text,
                pixels(to - from).text);
        dx_put_element(out, "small", NULL, "%s", bars[i].label);
    }
    dx_put(out, "</div></figure>\n");
}

/* ---- Ranks ---- */

/* A clique that lies inside the one before it says nothing new. */
static bool starts_clique(const dx_rank_row *rows, size_t row)
{
    return rows[row].last_alike > (row == 0 ? 0 : dx_max(row, rows[row - 1].last_alike));
}

void dx_put_rank_diagram(dx_writer *out, const char *caption, const dx_rank_row *rows, size_t count)
{
    enum { WIDE = 400, NAMES = 112, FIRST = 52, PITCH = 24, CLIQUE_PITCH = 9 };
    double right = WIDE - 46;
    for (size_t i = 0; i < count; i++)
        right -= starts_clique(rows, i) ? CLIQUE_PITCH : 0;
    int bottom = FIRST + PITCH * (int)count - PITCH / 2;
    dx_axis ranks = {.least = 1, .most = (double)count};
    begin_figure(out, caption, WIDE, bottom + 4);
    put_text(out, (NAMES + right) / 2, 12, MIDDLE, "Mean rank (1 is best)", 40);
    for (size_t rank = 1; rank <= count; rank += dx_divide_up(count, 10)) {
        double at = place(&ranks, (double)rank, NAMES, right);
        put_segment(out, "rule", at, 36, at, bottom);
        put_text(out, at, 31, MIDDLE, dx_fixed((double)rank, 0).text, 4);
    }
    double clique_at = right + 46;
    for (size_t i = 0; i < count; i++) {
        double x = place(&ranks, rows[i].mean_rank, NAMES, right);
        double y = FIRST + PITCH * (double)i;
        put_text(out, NAMES - 10, y + 4, END " class=\"name\"", rows[i].name, 14);
        put_segment(out, "guide", NAMES - 4, y, x, y);
        put_marker(out, rows[i].style, x, y);
        put_text(out, x + 9, y + 4, START, dx_fixed(rows[i].mean_rank, 2).text, 6);
        if (starts_clique(rows, i)) {
            double end = FIRST + PITCH * (double)rows[i].last_alike;
            put_segment(out, "clique", clique_at, y - 4, clique_at, end + 4);
            clique_at += CLIQUE_PITCH;
        }
    }
    end_figure(out);
}
