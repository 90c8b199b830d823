#include "signals/learned/model.h"

#include <math.h>
#include <string.h>

static float scaled(float term, double weight)
{
    return dx_on_grid((float)fmax(-DX_LARGEST_TERM, fmin(term * weight, DX_LARGEST_TERM)));
}

static void *copy(const void *from, size_t count, size_t size, dx_arena *arena)
{
    void *to = dx_arena_alloc(arena, count, size);
    return to ? memcpy(to, from, count * size) : NULL;
}

static float *copy_scaled(const float *from, size_t count, double weight, dx_arena *arena)
{
    float *to = dx_new(arena, float, count);
    for (size_t i = 0; to && i < count; i++)
        to[i] = scaled(from[i], weight);
    return to;
}

static dx_curve *copy_curves(const dx_curve *from, size_t count, double weight, dx_arena *arena)
{
    dx_curve *curves = copy(from, count, sizeof *from, arena);
    for (size_t i = 0; curves && i < count; i++) {
        curves[i].missing = scaled(from[i].missing, weight);
        for (size_t k = 0; k < DX_KNOTS; k++)
            curves[i].value[k] = scaled(from[i].value[k], weight);
    }
    return curves;
}

static dx_lookup *copy_lookups(const dx_lookup *from, size_t count, double weight, dx_arena *arena)
{
    dx_lookup *lookups = copy(from, count, sizeof *from, arena);
    for (size_t i = 0; lookups && i < count; i++) {
        lookups[i].missing = scaled(from[i].missing, weight);
        lookups[i].unseen = scaled(from[i].unseen, weight);
        lookups[i].value = copy_scaled(from[i].value, from[i].count, weight, arena);
    }
    return lookups;
}

void dx_signal_adopt(dx_signal *into, const dx_signal *from, double weight, dx_arena *arena)
{
    if (weight == 0)
        return;
    if (from->curve_count) {
        into->curve_count = from->curve_count;
        into->curves = copy_curves(from->curves, from->curve_count, weight, arena);
    }
    if (from->lookup_count) {
        into->lookup_count = from->lookup_count;
        into->lookups = copy_lookups(from->lookups, from->lookup_count, weight, arena);
    }
    if (from->relation_count) {
        dx_relation *relations =
            copy(from->relations, from->relation_count, sizeof *relations, arena);
        for (size_t i = 0; relations && i < from->relation_count; i++)
            relations[i].height = scaled(relations[i].height, weight);
        into->relation_count = from->relation_count;
        into->relations = relations;
    }
    if (from->table_count) {
        size_t tests = (size_t)from->table_count * from->depth;
        into->input_count = from->input_count;
        into->table_count = from->table_count;
        into->depth = from->depth;
        into->inputs = copy_lookups(from->inputs, from->input_count, 1, arena);
        into->tested = copy(from->tested, tests, sizeof *from->tested, arena);
        into->cuts = copy(from->cuts, tests, sizeof *from->cuts, arena);
        into->cells =
            copy_scaled(from->cells, (size_t)from->table_count << from->depth, weight, arena);
    }
}
