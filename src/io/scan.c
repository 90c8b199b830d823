#include "io/scan.h"

#include "io/binding.h"
#include "io/gather.h"

static dx_status add_drafts(dx_gather *gather, const dx_scan *scan, dx_error *error)
{
    const dx_schema *schema = scan->schema;
    if (scan->with_label && !schema->columns[DX_ROLE_LABEL])
        return dx_fail(error, DX_BAD_INPUT,
                       "the model was trained with no label column, so it cannot tell which rows "
                       "are anomalies; train it with --label and --normal");
    for (const dx_feature *each = schema->features; each < schema->features + schema->feature_count;
         each++)
        if (each->needed)
            DX_TRY(dx_gather_add(gather, dx_span_of(each->name), dx_feature_plan(each), error));
    for (dx_role role = 0; role < DX_ROLE_COUNT; role++)
        if (schema->columns[role] && (role != DX_ROLE_LABEL || scan->with_label))
            DX_TRY(dx_gather_add(gather, dx_span_of(schema->columns[role]), dx_role_plan(role),
                                 error));
    return DX_OK;
}

static dx_status hand_over(dx_gather *gather, const dx_scan *scan, size_t first_row,
                           dx_error *error)
{
    dx_table *batch = NULL;
    dx_status status = dx_gather_table(gather, gather->names.count, &batch, error);
    for (dx_role role = 0; status == DX_OK && role < DX_ROLE_COUNT; role++) {
        const char *name = scan->schema->columns[role];
        dx_column *column = name ? dx_table_column(batch, name) : NULL;
        if (column)
            column->role = role;
    }
    if (status == DX_OK)
        status = scan->receive(scan->user, batch, first_row, error);
    /* The next batch has mostly the same categories, so a small dictionary serves again. */
    for (size_t i = 0; status == DX_OK && i < batch->column_count; i++) {
        dx_words *words = &batch->columns[i].words;
        if (gather->drafts[i].plan.known && words->count < DX_FEW_WORDS) {
            gather->drafts[i].codes.words = *words;
            *words = (dx_words){0};
        }
    }
    dx_table_free(batch);
    return status;
}

/* Records that name their own columns may leave any out, but not all of them. */
static dx_status check_any_seen(const dx_gather *gather, const dx_feed *feed, dx_error *error)
{
    const char *unseen = NULL;
    for (size_t i = gather->names.count; i-- > 0;) {
        if (gather->drafts[i].plan.label)
            continue;
        if (gather->drafts[i].seen)
            return DX_OK;
        unseen = dx_word(&gather->names, i);
    }
    if (!unseen || feed->head.layout.format->sparse)
        return DX_OK;
    return dx_fail(error, DX_BAD_INPUT, "%s has none of the model's columns, such as '%s'",
                   feed->name, unseen);
}

static dx_status report(const dx_gather *gather, const dx_feed *feed, dx_error *error)
{
    const dx_options *options = gather->reading.options;
    for (size_t i = 0; i < gather->names.count; i++) {
        const dx_draft *draft = &gather->drafts[i];
        const dx_strays *strays = &draft->strays;
        const char *name = dx_word(&gather->names, i);
        if (!draft->seen && draft->plan.label)
            return dx_fail(error, DX_BAD_INPUT, "%s: the labels should be in '%s', which is absent",
                           feed->name, name);
        if (!draft->seen && !feed->head.layout.format->sparse)
            dx_note(options, "%s: no record has '%s', so it counted as missing", feed->name, name);
        if (strays->count > 0)
            dx_note(
                options,
                "%s, line %zu: '%s' in column '%s' is not a %s, and counted as missing (%zu such "
                "in this column)",
                feed->name, strays->place.line, strays->word, name,
                draft->plan.want == DX_WANT_TIMES ? "time" : "number", strays->count);
    }
    return DX_OK;
}

static dx_status scan_feed(dx_gather *gather, dx_feed *feed, const dx_scan *scan, dx_error *error)
{
    dx_status status =
        dx_check_layout(&feed->head.layout, &gather->reading, scan->with_label, error);
    if (status != DX_OK) {
        dx_error_prefix(error, "%s", feed->name);
        return status;
    }
    const dx_layout *layout = &feed->head.layout;
    const dx_options *options = gather->reading.options;
    if (layout->names.count == 0 && feed->ended && !layout->format->keyed)
        return dx_fail(error, DX_BAD_INPUT, "%s is empty", feed->name);
    if (gather->reading.by_position && layout->dialect.skip_header)
        dx_note(options,
                "%s: the model was trained with no header, so this one is skipped and columns are "
                "matched by position",
                feed->name);
    dx_file_facts facts = {.skipped = feed->head.skipped};
    while (!dx_feed_done(feed)) {
        DX_TRY(dx_gather_round(gather, feed, &facts, error));
        if (gather->rows == 0 || (scan->whole && !dx_feed_done(feed)))
            continue;
        DX_TRY(check_any_seen(gather, feed, error));
        DX_TRY(hand_over(gather, scan, facts.rows - gather->rows, error));
    }
    dx_note_skipped(options, feed->name, facts.skipped);
    if (facts.skipped.empty > 0)
        dx_note(options, "%s: gave no verdict to %zu empty line%s", feed->name, facts.skipped.empty,
                facts.skipped.empty == 1 ? "" : "s");
    return facts.rows > 0 ? report(gather, feed, error) : DX_OK;
}

dx_status dx_scan_file(const char *path, const dx_scan *scan, const dx_options *options,
                       dx_team *team, dx_error *error)
{
    dx_gather gather;
    dx_feed feed = {0};
    dx_status status = dx_gather_start(&gather, options, scan->schema, team, error);
    if (status == DX_OK)
        status = add_drafts(&gather, scan, error);
    if (status == DX_OK)
        status = dx_feed_open(&feed, path, &gather.reading, dx_team_isa(team), error);
    if (status == DX_OK)
        status = scan_feed(&gather, &feed, scan, error);
    dx_feed_close(&feed);
    dx_gather_free(&gather);
    return status;
}
