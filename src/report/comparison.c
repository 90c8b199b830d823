/* Writing a comparison; its terminal and LaTeX forms are here, being little more than tables. */
#include "report/comparison.h"

#include "base/number.h"

static const char *plural(size_t count) { return count == 1 ? "" : "s"; }

const char *dx_study_outline(const dx_report *report)
{
    const dx_study *study = report->study;
    size_t runs = 0;
    double least = INFINITY;
    double most = 0;
    for (const dx_run *run = study->runs; run < study->runs + study->run_count; run++) {
        runs += run->done;
        if (run->done && run->result.evaluations > 1) {
            least = fmin(least, run->result.evaluations);
            most = fmax(most, run->result.evaluations);
        }
    }
    const char *budget = "";
    if (most > 0)
        budget = dx_phrase(report->arena, " of %s%s evaluations", least < most ? "at most " : "",
                           dx_fixed(most, 0).text);
    size_t used = 0;
    for (size_t i = 0; i < study->set_count; i++)
        used += !study->sets[i].problem;
    const char *where = study->sets[0].name;
    if (used < study->set_count)
        where = dx_phrase(report->arena, "%zu of %zu data sets", used, study->set_count);
    else if (used > 1)
        where = dx_phrase(report->arena, "%zu data sets", used);
    return dx_phrase(report->arena,
                     "%zu run%s%s on %s, with the same folds and seeds for every contender.", runs,
                     plural(runs), budget, where);
}

const char *dx_study_problem(const dx_report *report, size_t index)
{
    const dx_study *study = report->study;
    for (const dx_study_set *set = study->sets; set < study->sets + study->set_count; set++) {
        if (set->problem && index-- == 0)
            return dx_phrase(report->arena, "%s %s: %s", set->name,
                             set->missing ? "is missing" : "cannot be used", set->problem);
        for (size_t i = 0; i < study->contender_count; i++)
            if (set->entries[i].problem && index-- == 0)
                return dx_phrase(report->arena, "%s (%s) failed on %s: %s",
                                 study->contenders[i].name,
                                 dx_protocol_name(study->contenders[i].protocol), set->name,
                                 set->entries[i].problem);
    }
    return NULL;
}

const char *dx_protocol_place(dx_protocol protocol)
{
    static const char *const places[] = {"as published", "on sorted training rows",
                                         "on rows in class order", "on held-out rows"};
    return places[protocol];
}

bool dx_needs_overview(const dx_study *study)
{
    size_t count = 0;
    for (dx_protocol protocol = 0; protocol < DX_PROTOCOL_COUNT; protocol++)
        count += dx_protocol_scored(study, protocol);
    return count > 1 || study->set_count > 1;
}

static void put_text(const dx_report *report)
{
    const dx_study *study = report->study;
    dx_putf(report->out, "%s\n", study->title);
    dx_put_wrapped(report->out, dx_study_outline(report));
    dx_put(report->out, "\n");
    dx_put_summary_table(report, dx_leading_protocol(study));
    if (dx_needs_overview(study))
        dx_put_overview_table(report);
    for (size_t i = 0; dx_study_problem(report, i); i++)
        dx_put_wrapped(report->out, dx_study_problem(report, i));
    for (dx_protocol protocol = 0; protocol < DX_PROTOCOL_COUNT; protocol++)
        if (study->contests[protocol].verdict)
            dx_put_wrapped(report->out, dx_protocol_verdict(report, protocol));
}

const char *dx_protocol_verdict(const dx_report *report, dx_protocol protocol)
{
    const dx_study *study = report->study;
    return dx_phrase(report->arena, "%s %s. %s", dx_measure_named(study->measure)->title,
                     dx_protocol_place(protocol), study->contests[protocol].verdict);
}

dx_protocol dx_leading_protocol(const dx_study *study)
{
    dx_protocol protocol = DX_HELD_OUT;
    while (protocol > DX_PUBLISHED && !dx_protocol_scored(study, protocol))
        protocol--;
    return protocol;
}

static void put_latex(const dx_report *report)
{
    const dx_study *study = report->study;
    dx_putf(report->out, "%% %s\n%% These tables need \\usepackage{booktabs}.\n\n",
            dx_study_outline(report));
    for (size_t i = 0; dx_study_problem(report, i); i++)
        dx_putf(report->out, "%% %s\n", dx_study_problem(report, i));
    dx_put_overview_table(report);
    for (dx_protocol protocol = DX_PROTOCOL_COUNT; protocol-- > 0;) {
        if (!dx_protocol_scored(study, protocol))
            continue;
        dx_put_summary_table(report, protocol);
        dx_put_paper_tables(report, protocol);
        dx_put_pairs_table(report, protocol);
    }
}

dx_status dx_comparison_write(const dx_comparison *comparison, dx_document as, dx_sink sink,
                              dx_error *error)
{
    static const struct {
        void (*put)(const dx_report *report);
        dx_grid_writer put_grid;
    } forms[] = {[DX_AS_CSV] = {dx_put_comparison_csv},
                 [DX_AS_TEXT] = {put_text, dx_put_grid_text},
                 [DX_AS_LATEX] = {put_latex, dx_put_grid_latex},
                 [DX_AS_HTML] = {dx_put_comparison_html, dx_put_grid_html}};
    if (as == DX_AS_JSON)
        return dx_json_write(dx_comparison_to_json(comparison), sink, error);
    if ((size_t)as >= DX_COUNT(forms) || !forms[as].put)
        return dx_fail(error, DX_BAD_USAGE, "there is no document of kind %d", (int)as);
    dx_arena arena = {0};
    dx_writer out = {.sink = sink};
    forms[as].put(&(dx_report){comparison, &out, forms[as].put_grid, &arena});
    dx_status status = arena.failed ? dx_no_memory(error) : dx_writer_finish(&out, error);
    dx_arena_free(&arena);
    return status;
}
