/* The documents of a comparison, and the tables that they share. */
#ifndef DX_REPORT_COMPARISON_H
#define DX_REPORT_COMPARISON_H

#include "report/grid.h"
#include "study/study.h"

/* A document in the making. If the arena fails, tables are left out, and the caller reports it. */
typedef struct dx_report {
    const dx_study *study;
    dx_writer *out;
    dx_grid_writer put_grid;
    dx_arena *arena;
} dx_report;

json_t *dx_comparison_to_json(const dx_study *study);
void dx_put_comparison_csv(const dx_report *report);
void dx_put_comparison_html(const dx_report *report);

/* Whether any contender of the protocol has figures on any data set. */
bool dx_protocol_scored(const dx_study *study, dx_protocol protocol);

/* Ends a phrase such as "Accuracy on held-out rows". */
const char *dx_protocol_place(dx_protocol protocol);

/* False for one protocol on one data set, where the summary table says it all. */
bool dx_needs_overview(const dx_study *study);

/* The one that the charts show: held-out if it was run. */
dx_protocol dx_leading_protocol(const dx_study *study);

/* The verdict of a protocol that has one, with what was measured and on which rows. */
const char *dx_protocol_verdict(const dx_report *report, dx_protocol protocol);

/* What was run, in one sentence. */
const char *dx_study_outline(const dx_report *report);

/* Lists what went wrong, or is missing, a sentence for each `index` from 0; then gives NULL. */
const char *dx_study_problem(const dx_report *report, size_t index);

/* A value as tables show it: a percentage, milliseconds or a count. NULL for NaN. */
const char *dx_show_measure(dx_arena *arena, dx_measure measure, double value);

/* The ranked measure, with a row for each data set and all protocols side by side. */
void dx_put_overview_table(const dx_report *report);

/* Every measure of one protocol, with a column for each contender. */
void dx_put_summary_table(const dx_report *report, dx_protocol protocol);

/* The paper's Tables II and III, and the other measures, with a row for each data set. */
void dx_put_paper_tables(const dx_report *report, dx_protocol protocol);

/* The tests between each two contenders. */
void dx_put_pairs_table(const dx_report *report, dx_protocol protocol);

#endif
