/* The comparison's HTML report. */
#include "report/chart.h"
#include "report/comparison.h"
#include "study/convergence.h"

#include <stdlib.h>

/* The contenders of one protocol. A contender's style is its place among them. */
typedef struct section {
    const dx_report *report;
    dx_protocol protocol;
    size_t first, count;
} section;

static section section_of(const dx_report *report, dx_protocol protocol)
{
    const size_t *starts = report->study->starts;
    return (section){report, protocol, starts[protocol], starts[protocol + 1] - starts[protocol]};
}

static int by_rank(const void *left, const void *right)
{
    const dx_rank_row *a = left;
    const dx_rank_row *b = right;
    if (a->mean_rank != b->mean_rank)
        return a->mean_rank < b->mean_rank ? -1 : 1;
    return a->style < b->style ? -1 : 1;
}

/* Whether no test tells row `next` from any row from `from` up to it. */
static bool joins(section s, const dx_rank_row *rows, size_t from, size_t next)
{
    const dx_contest *contest = &s.report->study->contests[s.protocol];
    for (size_t i = from; i < next; i++)
        if (dx_contest_separates(contest, s.first + rows[i].style, s.first + rows[next].style))
            return false;
    return true;
}

static void put_ranks(section s)
{
    const dx_study *study = s.report->study;
    const dx_contest *contest = &study->contests[s.protocol];
    dx_rank_row *rows = dx_new(s.report->arena, dx_rank_row, s.count);
    if (!rows || !contest->mean_ranks)
        return;
    for (size_t i = 0; i < s.count; i++)
        rows[i] =
            (dx_rank_row){study->contenders[s.first + i].name, contest->mean_ranks[s.first + i], i};
    qsort(rows, s.count, sizeof *rows, by_rank);
    for (size_t i = 0; i < s.count; i++) {
        rows[i].last_alike = i;
        while (rows[i].last_alike + 1 < s.count && joins(s, rows, i, rows[i].last_alike + 1))
            rows[i].last_alike++;
    }
    dx_put_element(s.report->out, "h2", NULL, "Ranks");
    dx_put_element(s.report->out, "p", "note",
                   "A bar joins contenders that the tests do not tell apart.");
    dx_put_rank_diagram(s.report->out,
                        dx_phrase(s.report->arena, "%s on %zu data sets (%s)",
                                  dx_measure_named(study->measure)->title, contest->sets,
                                  dx_protocol_name(s.protocol)),
                        rows, s.count);
}

/* ---- Convergence ---- */

typedef struct drawn_curve {
    dx_convergence curve;
    double low[2][DX_CURVE_POINTS], high[2][DX_CURVE_POINTS];
} drawn_curve;

static void add_bands(drawn_curve *drawn, dx_axis *y)
{
    const dx_convergence *curve = &drawn->curve;
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < DX_CURVE_POINTS; i++) {
            drawn->low[side][i] = curve->mean[side][i] - curve->sd[side][i];
            double high = curve->mean[side][i] + curve->sd[side][i];
            drawn->high[side][i] = high > 1 ? 1 : high;
        }
        dx_axis_cover(y, curve->mean[side], DX_CURVE_POINTS);
        dx_axis_cover(y, drawn->low[side], DX_CURVE_POINTS);
        dx_axis_cover(y, drawn->high[side], DX_CURVE_POINTS);
    }
}

/* The training and the held-out chart share their axes. */
static void put_curves(section s, const dx_study_set *set, drawn_curve *curves, dx_series *series)
{
    dx_axis x = {"Evaluations", 0, 0};
    dx_axis y = {"Fitness (%)", INFINITY, -INFINITY, .percent = true};
    size_t count = 0;
    bool held_out = false;
    for (size_t i = 0; i < s.count; i++) {
        drawn_curve *drawn = &curves[i];
        if (!dx_convergence_of(&set->entries[s.first + i], &drawn->curve))
            continue;
        dx_axis_cover(&x, drawn->curve.evaluations, DX_CURVE_POINTS);
        add_bands(drawn, &y);
        held_out |= !isnan(drawn->curve.mean[1][DX_CURVE_POINTS - 1]);
        series[count++] = (dx_series){i, DX_CURVE_POINTS, drawn->curve.evaluations, .marked = true};
    }
    for (size_t side = 0; count > 0 && side < (held_out ? 2 : 1); side++) {
        for (size_t i = 0; i < count; i++) {
            const drawn_curve *drawn = &curves[series[i].style];
            series[i].y = drawn->curve.mean[side];
            series[i].low = drawn->low[side];
            series[i].high = drawn->high[side];
        }
        const char *caption =
            dx_phrase(s.report->arena, "%s: %s rows", set->name, side ? "held-out" : "training");
        dx_put_line_chart(s.report->out, caption, x, y, series, count);
    }
}

static void put_convergence(section s)
{
    const dx_study *study = s.report->study;
    dx_writer *out = s.report->out;
    const char **names = dx_new(s.report->arena, const char *, s.count);
    drawn_curve *curves = dx_new(s.report->arena, drawn_curve, s.count);
    dx_series *series = dx_new(s.report->arena, dx_series, s.count);
    if (s.report->arena->failed)
        return;
    for (size_t i = 0; i < s.count; i++)
        names[i] = study->contenders[s.first + i].name;
    dx_put_element(out, "h2", NULL, "Convergence (%s)", dx_protocol_name(s.protocol));
    dx_put_element(
        out, "p", "note",
        "As in the paper's Figure 2: the best candidate so far, as the mean of the runs, "
        "with a band of one standard deviation. Held-out rows never steer the search; a method "
        "that does not watch them has no curve there.");
    dx_put(out, "<div class=\"keyed\">");
    dx_put_legend(out, names, s.count);
    dx_put(out, "<div class=\"charts twins\">\n");
    for (size_t i = 0; i < study->set_count; i++)
        put_curves(s, &study->sets[i], curves, series);
    dx_put(out, "</div></div>\n");
}

/* ---- Time ---- */

static void put_times(section s)
{
    const dx_study *study = s.report->study;
    dx_arena *arena = s.report->arena;
    dx_bar *bars = dx_new(arena, dx_bar, s.count);
    dx_put_element(s.report->out, "h2", NULL, "Training time (%s)", dx_protocol_name(s.protocol));
    dx_put_element(
        s.report->out, "p", "note",
        "As in the paper's Figure 3: the mean time of one fit. Each data set has its own "
        "scale.");
    dx_put(s.report->out, "<div class=\"charts\">\n");
    for (const dx_study_set *set = study->sets; bars && set < study->sets + study->set_count;
         set++) {
        size_t count = 0;
        for (size_t i = 0; i < s.count; i++) {
            double seconds = set->entries[s.first + i].figures[DX_MEASURE_SECONDS];
            const char *shown = dx_show_measure(arena, DX_MEASURE_SECONDS, seconds);
            if (shown)
                bars[count++] = (dx_bar){study->contenders[s.first + i].name, seconds,
                                         dx_phrase(arena, "%s ms", shown), i};
        }
        if (count > 0)
            dx_put_bars(s.report->out, set->name, bars, count, 0);
    }
    dx_put(s.report->out, "</div>\n");
}

/* ---- The page ---- */

/* The ranked measure on the only data set. */
static void put_scores(section s)
{
    const dx_study *study = s.report->study;
    dx_arena *arena = s.report->arena;
    dx_bar *bars = dx_new(arena, dx_bar, s.count + 1);
    size_t count = 0;
    double baseline = NAN;
    for (size_t i = 0; bars && i < s.count; i++) {
        const double *figures = study->sets->entries[s.first + i].figures;
        const char *shown = dx_show_measure(arena, study->measure, figures[study->measure]);
        if (shown)
            bars[count++] =
                (dx_bar){study->contenders[s.first + i].name, figures[study->measure], shown, i};
        baseline = fmax(baseline, figures[DX_MEASURE_BASELINE]);
    }
    if (count > 0 && study->measure == DX_MEASURE_ACCURACY)
        bars[count++] = (dx_bar){"larger class", baseline,
                                 dx_show_measure(arena, DX_MEASURE_BASELINE, baseline), DX_MUTED};
    dx_put_element(s.report->out, "h3", NULL, "%s (%%) %s", dx_measure_named(study->measure)->title,
                   dx_protocol_place(s.protocol));
    dx_put_bars(s.report->out, NULL, bars, count, 1);
    if (s.protocol != DX_HELD_OUT)
        dx_put_element(s.report->out, "p", "warning", "%s: %s.", dx_protocol_name(s.protocol),
                       dx_protocol_meaning(s.protocol));
}

static void put_findings(const dx_report *report)
{
    const dx_study *study = report->study;
    dx_put_element(report->out, "p", "note", "%s", dx_study_outline(report));
    for (dx_protocol protocol = DX_PROTOCOL_COUNT; protocol-- > 0;)
        if (study->contests[protocol].verdict)
            dx_put_element(report->out, "p",
                           protocol == dx_leading_protocol(study) ? "verdict" : "note", "%s",
                           dx_protocol_verdict(report, protocol));
    for (size_t i = 0; dx_study_problem(report, i); i++)
        dx_put_element(report->out, "p", "warning", "%s", dx_study_problem(report, i));
    if (dx_needs_overview(study))
        dx_put_overview_table(report);
    else
        put_scores(section_of(report, dx_leading_protocol(study)));
}

void dx_put_comparison_html(const dx_report *report)
{
    const dx_study *study = report->study;
    dx_page_begin(report->out, study->title);
    put_findings(report);
    section leading = section_of(report, dx_leading_protocol(study));
    put_ranks(leading);
    if (leading.protocol != DX_PUBLISHED) {
        put_convergence(leading);
        put_times(leading);
    }
    for (dx_protocol protocol = DX_PROTOCOL_COUNT; protocol-- > 0;) {
        if (!dx_protocol_scored(study, protocol))
            continue;
        dx_put_element(report->out, "h2", NULL, "Tables (%s)", dx_protocol_name(protocol));
        if (protocol != DX_PUBLISHED)
            dx_put_summary_table(report, protocol);
        dx_put_paper_tables(report, protocol);
        dx_put_pairs_table(report, protocol);
    }
    dx_page_end(report->out);
}
