/* An evaluation's HTML report. */
#include "base/phrase.h"
#include "model/evaluation.h"
#include "report/chart.h"
#include "report/grid.h"

enum { MOST_POINTS = 1000, MOST_LABELS = 200 };

typedef struct page {
    dx_writer out;
    dx_arena arena;
    const dx_evaluation *evaluation;
} page;

static const char *percent(page *p, double fraction)
{
    return isnan(fraction) ? "-" : dx_phrase(&p->arena, "%s%%", dx_fixed(100 * fraction, 1).text);
}

static const char *decimal(page *p, double value)
{
    return isnan(value) ? "-" : dx_phrase(&p->arena, "%s", dx_fixed(value, 3).text);
}

static void put_headlines(page *p)
{
    const dx_evaluation *e = p->evaluation;
    const dx_metrics *m = &e->metrics;
    dx_put_element(&p->out, "p", "note",
                   "%zu verdicts of the %s method. \"%s\" is the positive class.", (size_t)m->rows,
                   e->method, e->names[DX_ANOMALY]);
    const dx_headline headlines[] = {{percent(p, m->accuracy), "accuracy"},
                                     {percent(p, m->baseline), "always the larger class"},
                                     {percent(p, m->sensitivity), "recall"},
                                     {percent(p, 1 - m->specificity), "false alarms"},
                                     {percent(p, m->precision), "precision"},
                                     {percent(p, m->f_measure), "F-measure"},
                                     {decimal(p, m->mcc), "MCC"},
                                     {decimal(p, m->auc), "AUC"}};
    dx_put_headlines(&p->out, headlines, DX_COUNT(headlines));
    const dx_tally *shuffled = &e->shuffled;
    double right = (double)(shuffled->rows[DX_NORMAL][false] + shuffled->rows[DX_ANOMALY][true]);
    if (e->ordered)
        dx_put_element(
            &p->out, "p", "verdict",
            "With the same rows shuffled, accuracy is %s and AUC is %s; the difference is "
            "what their order contributed.",
            percent(p, dx_share(right, (double)m->rows)),
            decimal(p, dx_ranking_auc(&shuffled->ranking)));
}

/* The rates at each threshold from the highest down, less those too close to see. */
typedef struct sweep {
    double false_alarms[MOST_POINTS + 2], recall[MOST_POINTS + 2], precision[MOST_POINTS + 2];
    size_t count;
} sweep;

static void add_point(sweep *s, dx_confusion c, bool last)
{
    size_t at = s->count;
    s->false_alarms[at] = 1 - dx_specificity(c);
    s->recall[at] = dx_sensitivity(c);
    s->precision[at] = dx_precision(c);
    double moved =
        s->false_alarms[at] - s->false_alarms[at - 1] + s->recall[at] - s->recall[at - 1];
    /* Both rates run from 0 to 1, so the whole path is 2 long. */
    s->count += last || (moved > 2.0 / MOST_POINTS && at < MOST_POINTS);
}

static void sweep_thresholds(const dx_evaluation *evaluation, sweep *s)
{
    const dx_ranking *ranking = &evaluation->tally.ranking;
    const dx_metrics *m = &evaluation->metrics;
    dx_confusion c = {.tn = (double)(m->tn + m->fp), .fn = (double)(m->tp + m->fn)};
    s->precision[0] = NAN;
    s->count = 1;
    for (size_t level = ranking->count; level-- > 0;) {
        /* Precision is not linear across tied scores, so a large tie is crossed in parts. */
        const uint64_t *rows = ranking->levels[level].rows;
        size_t parts = 1 + 100 * rows[DX_ANOMALY] / (m->tp + m->fn);
        double normal = (double)rows[DX_NORMAL] / (double)parts;
        double anomalous = (double)rows[DX_ANOMALY] / (double)parts;
        while (parts-- > 0) {
            c = (dx_confusion){c.tp + anomalous, c.fp + normal, c.tn - normal, c.fn - anomalous};
            add_point(s, c, level == 0 && parts == 0);
        }
    }
}

static void put_curves(page *p)
{
    static const double ends[] = {0, 1};
    const dx_metrics *m = &p->evaluation->metrics;
    sweep *s = dx_new(&p->arena, sweep, 1);
    dx_put_element(&p->out, "h2", NULL, "Every threshold");
    if (!s || isnan(m->auc)) {
        dx_put_element(&p->out, "p", "note", "The curves need rows of both classes.");
        return;
    }
    sweep_thresholds(p->evaluation, s);
    double false_alarms = 1 - m->specificity;
    double share = (double)(m->tp + m->fn) / (double)m->rows;
    const double chance[] = {share, share};
    const dx_series roc[] = {{0, 2, ends, ends, .guide = true},
                             {0, s->count, s->false_alarms, s->recall},
                             {1, 1, &false_alarms, &m->sensitivity, .marked = true}};
    const dx_series precision[] = {{0, 2, ends, chance, .guide = true},
                                   {0, s->count, s->recall, s->precision},
                                   {1, 1, &m->sensitivity, &m->precision, .marked = true}};
    dx_axis recall = {"Recall (%)", 0, 1, true};
    dx_put_element(&p->out, "p", "note",
                   "The square is the model's threshold, and the dotted line is chance.");
    dx_put(&p->out, "<div class=\"charts twins\">\n");
    dx_put_line_chart(&p->out, "ROC", (dx_axis){"False alarms (%)", 0, 1, true}, recall, roc,
                      DX_COUNT(roc));
    dx_put_line_chart(&p->out, "Precision and recall", recall,
                      (dx_axis){"Precision (%)", 0, 1, true}, precision, DX_COUNT(precision));
    dx_put(&p->out, "</div>\n");
}

static void put_confusion(page *p)
{
    const dx_evaluation *e = p->evaluation;
    dx_grid grid;
    if (!dx_grid_start(&grid, 3, 2, &p->arena))
        return;
    grid.title = "Confusion matrix";
    grid.note = "Right verdicts are marked. A percentage is of its row.";
    grid.headings[0] = "Label";
    for (size_t truth = 0; truth < 2; truth++) {
        const uint64_t *rows = e->tally.rows[truth];
        const char *name = dx_phrase(&p->arena, "%.40s", e->names[truth]);
        grid.groups[truth + 1] = "Verdict";
        grid.headings[truth + 1] = name;
        dx_grid_cell *cells = dx_grid_add_row(&grid, name);
        for (size_t verdict = 0; verdict < 2; verdict++) {
            double share = dx_share((double)rows[verdict], (double)(rows[0] + rows[1]));
            cells[verdict].text =
                dx_phrase(&p->arena, "%zu (%s)", (size_t)rows[verdict], percent(p, share));
            cells[verdict].best = verdict == truth;
        }
    }
    dx_put_element(&p->out, "h2", NULL, "Verdicts");
    dx_put_grid_html(&p->out, &grid);
}

static void put_labels(page *p)
{
    json_t *labels = dx_evaluation_labels(p->evaluation);
    size_t count = dx_min(json_array_size(labels), MOST_LABELS);
    dx_bar *bars = dx_new(&p->arena, dx_bar, count);
    p->arena.failed |= !labels;
    for (size_t i = 0; bars && i < count; i++) {
        const json_t *label = json_array_get(labels, i);
        bool trained = json_is_true(json_object_get(label, "in_training"));
        double recall = json_number_value(json_object_get(label, "recall"));
        bars[i] = (dx_bar){dx_phrase(&p->arena, "%s%s",
                                     json_string_value(json_object_get(label, "label")),
                                     trained ? "" : " (new)"),
                           recall,
                           dx_phrase(&p->arena, "%s of %lld", percent(p, recall),
                                     json_integer_value(json_object_get(label, "rows"))),
                           trained ? 0 : 1};
    }
    dx_put_element(&p->out, "h3", NULL, "Recall of each label");
    if (bars)
        dx_put_bars(&p->out, NULL, bars, count, 1);
    dx_put_element(
        &p->out, "p", "note",
        "The share of a label's rows that got the right verdict, for %zu of %zu labels. A "
        "new label was not in training.",
        count, json_array_size(labels));
    json_decref(labels);
}

dx_status dx_evaluation_write_html(const dx_evaluation *evaluation, dx_sink sink, dx_error *error)
{
    page p = {.out = {.sink = sink}, .evaluation = evaluation};
    dx_page_begin(&p.out, "How well the model detects");
    put_headlines(&p);
    put_curves(&p);
    put_confusion(&p);
    put_labels(&p);
    dx_page_end(&p.out);
    dx_status status = p.arena.failed ? dx_no_memory(error) : dx_writer_finish(&p.out, error);
    dx_arena_free(&p.arena);
    return status;
}
