/* Each row's largest reasons. Rows go through the engine, so streams are explained like tables. */
#include "model/ordered.h"
#include "signals/stream/stream.h"

#include <math.h>

static const dx_option known[] = {{"reasons", DX_OPTION_INTEGER, "N", "5",
                                   "How many reasons to give for each row, or all", 1, 1e9, "all"}};
const dx_option_group dx_explain_options = DX_OPTION_GROUP("Explaining", DX_FOR_EXPLAINING, known);

typedef struct explaining {
    const dx_model *model;
    const dx_options *options;
    size_t wanted;
    dx_explanation_fn receive;
    void *user;
    dx_arena arena;
    double *parts;
    size_t *largest;
    dx_reason *reasons;
} explaining;

/* Lists the largest parts that are not zero, by insertion: few are wanted, and few displace one. */
static size_t find_largest(const explaining *e, size_t part_count)
{
    size_t count = 0;
    for (size_t i = 0; i < part_count; i++) {
        double size = fabs(e->parts[i]);
        if (size <= (count == e->wanted ? fabs(e->parts[e->largest[count - 1]]) : 0))
            continue;
        count += count < e->wanted;
        size_t place = count - 1;
        for (; place > 0 && fabs(e->parts[e->largest[place - 1]]) < size; place--)
            e->largest[place] = e->largest[place - 1];
        e->largest[place] = i;
    }
    return count;
}

/* The model's view of a row has lost unseen words and a large number's last digits, so the value
 * comes from the table while the row is still in it. */
static void fill_value(const explaining *e, const dx_pulled *pulled, size_t index,
                       dx_reason *reason)
{
    const dx_feature *feature = &e->model->schema.features[index];
    const dx_column *column = NULL;
    if (pulled->batch && pulled->row >= pulled->batch_first_row)
        column = dx_table_column(pulled->batch, feature->name);
    const dx_words *words = &feature->categories;
    double value = dx_engine_values(pulled->engine)[index];
    if (column && column->kind == feature->kind) {
        dx_column_doubles(column, pulled->row - pulled->batch_first_row, 1, &value);
        words = &column->words;
    }
    reason->column = feature->name;
    if (feature->kind != DX_CATEGORY)
        reason->number = value;
    else if (value >= 0)
        reason->word = value < (double)words->count ? dx_word(words, (size_t)value) : "(unseen)";
}

static dx_status explain_row(void *user, const dx_pulled *pulled, dx_error *error)
{
    explaining *e = user;
    size_t part_count = dx_engine_part_count(pulled->engine);
    if (!e->parts) {
        e->wanted = dx_min(e->wanted, part_count);
        e->parts = dx_new(&e->arena, double, part_count);
        e->largest = dx_new(&e->arena, size_t, part_count);
        e->reasons = dx_new(&e->arena, dx_reason, part_count);
    }
    if (!e->parts || !e->largest || !e->reasons)
        return dx_no_memory(error);
    dx_explanation out = {.row = pulled->row, .score = pulled->score, .reasons = e->reasons};
    out.logit = out.base = dx_engine_explain(pulled->engine, e->parts);
    for (size_t i = 0; i < part_count; i++)
        out.logit += e->parts[i];
    out.reason_count = find_largest(e, part_count);
    for (size_t i = 0; i < out.reason_count; i++) {
        dx_engine_part part = dx_engine_part_at(pulled->engine, e->largest[i]);
        e->reasons[i] = (dx_reason){part.name, part.signal, e->parts[e->largest[i]], .number = NAN};
        e->parts[e->largest[i]] = 0;
        if (part.feature != SIZE_MAX)
            fill_value(e, pulled, part.feature, &e->reasons[i]);
    }
    for (size_t i = 0; i < part_count; i++)
        out.rest += e->parts[i];
    return e->receive(e->user, &out) ? DX_OK : dx_fail(error, DX_CANCELLED, "interrupted");
}

/* Explains the table, or else the file. */
static dx_status explain(explaining *e, const dx_table *table, const char *path, dx_error *error)
{
    if (!e->model->method->explainer && e->model->method != &dx_learned_stream)
        return dx_fail(error, DX_BAD_INPUT,
                       "a verdict of --method %s is a vote of cells, and has no parts; train with "
                       "--method learned to explain rows",
                       e->model->method->name);
    e->wanted = dx_option_integer(e->options, known);
    dx_status status = table
                           ? dx_engine_run_table(e->model, table, explain_row, e, error)
                           : dx_engine_run_file(e->model, path, e->options, explain_row, e, error);
    dx_arena_free(&e->arena);
    return status;
}

dx_status dx_explain(const dx_model *model, const dx_table *table, const dx_options *options,
                     dx_explanation_fn receive, void *user, dx_error *error)
{
    return explain(&(explaining){model, options, .receive = receive, .user = user}, table, NULL,
                   error);
}

dx_status dx_explain_file(const dx_model *model, const char *path, const dx_options *options,
                          dx_explanation_fn receive, void *user, dx_error *error)
{
    return explain(&(explaining){model, options, .receive = receive, .user = user}, NULL, path,
                   error);
}
