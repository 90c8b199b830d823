/* A detector as one C initialiser, with a compound literal for each array. There is a function here
 * for each struct of the scoring source, with a line for each of its fields. */
#include "report/export.h"

#include "signals/grouping.h"
#include "signals/weighed.h"

#include <inttypes.h>

/* Each writes one field of `*self` to `code`. */
#define WHOLE(field) dx_code_item(code, "." #field " = %" PRId64, (int64_t)self->field)
#define FLOAT(field) dx_code_item(code, "." #field " = %s", dx_float_constant(self->field).text)
#define STRUCT(field, type) put_struct(code, #field, put_##type, &self->field)
#define INLINE(field, type)                                                                        \
    put_array(code, #field, NULL, put_##type, self->field, DX_COUNT(self->field), sizeof(type))
#define POINTER(field, type, count)                                                                \
    put_array(code, #field, #type, put_##type, self->field, count, sizeof(type))

/* Writes a number, or the fields of a struct. */
typedef void (*put_fn)(dx_code *code, const void *item);

static void put_struct(dx_code *code, const char *field, put_fn put, const void *item)
{
    dx_code_open(code, field, NULL);
    put(code, item);
    dx_code_close(code);
}

/* C has no empty arrays, so the field of one is left as a null pointer. */
static void put_array(dx_code *code, const char *field, const char *type, put_fn put,
                      const void *items, size_t count, size_t size)
{
    if (!items || count == 0)
        return;
    bool numbers = size <= sizeof(float);
    dx_code_open(code, field, type);
    for (const char *item = items; count--; item += size) {
        if (numbers)
            put(code, item);
        else
            put_struct(code, NULL, put, item);
    }
    dx_code_close(code);
}

static void put_float(dx_code *code, const void *item)
{
    dx_code_item(code, "%s", dx_float_constant(*(const float *)item).text);
}

static void put_uint32_t(dx_code *code, const void *item)
{
    dx_code_item(code, "%" PRIu32, *(const uint32_t *)item);
}

static void put_uint8_t(dx_code *code, const void *item)
{
    dx_code_item(code, "%d", *(const uint8_t *)item);
}

static void put_bool(dx_code *code, const void *item)
{
    dx_code_item(code, "%s", *(const bool *)item ? "true" : "false");
}

static void put_dx_curve(dx_code *code, const void *item)
{
    const dx_curve *self = item;
    WHOLE(feature);
    FLOAT(missing);
    INLINE(knot, float);
    INLINE(value, float);
}

static void put_dx_lookup(dx_code *code, const void *item)
{
    const dx_lookup *self = item;
    WHOLE(feature);
    WHOLE(count);
    FLOAT(missing);
    FLOAT(unseen);
    POINTER(value, float, self->count);
}

static void put_dx_relation(dx_code *code, const void *item)
{
    const dx_relation *self = item;
    INLINE(feature, uint32_t);
    INLINE(centre, float);
    INLINE(weight, float);
    FLOAT(height);
}

static void put_dx_signal(dx_code *code, const void *item)
{
    const dx_signal *self = item;
    WHOLE(curve_count);
    WHOLE(lookup_count);
    WHOLE(relation_count);
    WHOLE(input_count);
    WHOLE(table_count);
    WHOLE(depth);
    POINTER(curves, dx_curve, self->curve_count);
    POINTER(lookups, dx_lookup, self->lookup_count);
    POINTER(relations, dx_relation, self->relation_count);
    POINTER(inputs, dx_lookup, self->input_count);
    POINTER(tested, uint8_t, self->table_count * self->depth);
    POINTER(cuts, float, self->table_count * self->depth);
    POINTER(cells, float, self->table_count << self->depth);
}

static void put_dx_scorer(dx_code *code, const void *item)
{
    const dx_scorer *self = item;
    FLOAT(bias);
    STRUCT(evidence, dx_signal);
    STRUCT(danger, dx_signal);
}

static void put_dx_factor(dx_code *code, const void *item)
{
    const dx_factor *self = item;
    WHOLE(feature);
    FLOAT(centre);
    FLOAT(weight);
}

static void put_dx_history(dx_code *code, const void *item)
{
    const dx_history *self = item;
    WHOLE(kind);
    WHOLE(factor_count);
    INLINE(factors, dx_factor);
    FLOAT(pace);
    FLOAT(baseline);
    FLOAT(spread);
    FLOAT(trust);
    FLOAT(least_spread);
    FLOAT(gain);
}

static void put_dx_scale(dx_code *code, const void *item)
{
    const dx_scale *self = item;
    WHOLE(feature);
    FLOAT(minimum);
    FLOAT(maximum);
    FLOAT(median);
    POINTER(ranks, float, self->rank_count);
    WHOLE(rank_count);
}

static void put_dx_groups(dx_code *code, const void *item)
{
    const dx_groups *self = item;
    INLINE(sizes, uint32_t);
    POINTER(scales, dx_scale, dx_groups_members(self));
    POINTER(low, bool, dx_groups_members(self));
}

static void put_dx_weighed(dx_code *code, const void *item)
{
    const dx_weighed *self = item;
    WHOLE(inputs);
    POINTER(scales, dx_scale, self->inputs);
    POINTER(weights, float, 2 * self->inputs);
    POINTER(groups, dx_groups, 1);
}

static void put_dx_cells(dx_code *code, const void *item)
{
    const dx_cells *self = item;
    WHOLE(count);
    WHOLE(samples);
    WHOLE(seed);
    POINTER(migration_thresholds, float, self->count);
}

static void put_dx_population(dx_code *code, const void *item)
{
    const dx_population *self = item;
    STRUCT(cells, dx_cells);
    WHOLE(most_votes);
    dx_code_item(code, ".signals = dx_weighed_signals");
    POINTER(weights, dx_weighed, 1);
    WHOLE(deterministic);
}

static void put_dx_order(dx_code *code, const void *item)
{
    const dx_order *self = item;
    WHOLE(timed);
    WHOLE(has_antigens);
    WHOLE(has_peers);
    WHOLE(most_records);
    WHOLE(most_time);
}

static void put_dx_pooling(dx_code *code, const void *item)
{
    const dx_pooling *self = item;
    FLOAT(evidence_weight);
    FLOAT(danger_weight);
    FLOAT(bias);
    FLOAT(lifespan);
    FLOAT(first_context);
    FLOAT(memory);
}

void dx_code_detector(dx_code *code, const dx_detector *self)
{
    STRUCT(order, dx_order);
    WHOLE(feature_count);
    WHOLE(history_count);
    POINTER(history, dx_history, self->history_count);
    POINTER(scorer, dx_scorer, 1);
    STRUCT(pooling, dx_pooling);
    POINTER(population, dx_population, 1);
}
