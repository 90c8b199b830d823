/* scorer.h with a row in each lane. Every step rounds as it does there. */
#include "base/simd/vector.h"
#include "signals/learned/kernels.h"

VECTOR_OP void add_on_grid(float *sums, vfloat term)
{
    vfloat shift = v_splat(DX_GRID_SHIFT);
    v_store(sums, v_add(v_load(sums), v_subtract(v_add(term, shift), shift)));
}

static void add_curve(const dx_curve *shared, const float *values, size_t rows, float *sums)
{
    const dx_curve curve = *shared;
    float widths[DX_KNOTS] = {0};
    float rises[DX_KNOTS] = {0};
    for (size_t k = 0; k + 1 < DX_KNOTS; k++) {
        widths[k] = curve.knot[k + 1] - curve.knot[k];
        rises[k] = curve.value[k + 1] - curve.value[k];
    }
    for (size_t i = 0; i < rows; i += DX_LANES) {
        vfloat raw = v_load(values + i);
        vfloat x = v_min(v_max(raw, v_splat(curve.knot[0])), v_splat(curve.knot[DX_KNOTS - 1]));
        vfloat at = v_splat(0);
        UNROLLED
        for (size_t k = 1; k + 1 < DX_KNOTS; k++)
            at = v_select(v_greater(x, v_splat(curve.knot[k])), v_splat((float)k), at);
        vfloat along = v_divide(v_subtract(x, v_lookup(curve.knot, DX_KNOTS, at)),
                                v_lookup(widths, DX_KNOTS, at));
        vfloat term = v_add(v_lookup(curve.value, DX_KNOTS, at),
                            v_multiply(along, v_lookup(rises, DX_KNOTS, at)));
        add_on_grid(sums + i, v_select(v_at_most(raw, raw), term, v_splat(curve.missing)));
    }
}

static void add_relation(const dx_relation *relation, const float *values, size_t stride,
                         size_t rows, float *sums)
{
    for (size_t i = 0; i < rows; i += DX_LANES) {
        vfloat r = v_splat(0);
        UNROLLED
        for (size_t k = 0; k < DX_RELATION_SIZE; k++) {
            vfloat x = v_load(values + relation->feature[k] * stride + i);
            r = v_add(r, v_multiply(v_splat(relation->weight[k]),
                                    v_subtract(x, v_splat(relation->centre[k]))));
        }
        vfloat square = v_min(v_max(v_multiply(r, r), v_splat(0)), v_splat(DX_RELATION_FULL));
        add_on_grid(sums + i, v_divide(v_multiply(v_splat(relation->height), square),
                                       v_add(square, v_splat(DX_RELATION_HALF))));
    }
}

VECTOR_OP void add_tables(const dx_signal *signal, size_t depth, const float *const *inputs,
                          size_t rows, float *restrict sums)
{
    for (size_t table = 0; table < signal->table_count; table++) {
        const float *tested[DX_MAX_DEPTH];
        vfloat cuts[DX_MAX_DEPTH];
        UNROLLED
        for (size_t k = 0; k < depth; k++) {
            tested[k] = inputs[signal->tested[table * depth + k]];
            cuts[k] = v_splat(signal->cuts[table * depth + k]);
        }
        const float *cells = signal->cells + (table << depth);
        for (size_t i = 0; i < rows; i += DX_LANES) {
            vfloat cell = v_splat(0);
            UNROLLED
            for (size_t k = 0; k < depth; k++)
                cell = v_select(v_greater(v_load(tested[k] + i), cuts[k]),
                                v_add(cell, v_splat((float)(1U << (depth - 1 - k)))), cell);
            v_store(sums + i, v_add(v_load(sums + i), v_lookup(cells, (size_t)1 << depth, cell)));
        }
    }
}

static void add_signal(const dx_signal *signal, const float *values, size_t stride, size_t rows,
                       float *ranks, float *sums)
{
    for (size_t k = 0; k < signal->curve_count; k++)
        add_curve(&signal->curves[k], values + signal->curves[k].feature * stride, rows, sums);
    for (size_t k = 0; k < signal->lookup_count; k++) {
        const dx_lookup lookup = signal->lookups[k];
        for (size_t i = 0; i < rows; i++)
            sums[i] += dx_lookup_term(&lookup, values[lookup.feature * stride + i]);
    }
    for (size_t k = 0; k < signal->relation_count; k++)
        add_relation(&signal->relations[k], values, stride, rows, sums);
    const float *inputs[DX_MAX_INPUTS];
    for (size_t k = 0; k < signal->input_count; k++) {
        const dx_lookup input = signal->inputs[k];
        const float *column = values + input.feature * stride;
        inputs[k] = input.count ? ranks : column;
        for (size_t i = 0; input.count && i < rows; i++)
            ranks[i] = dx_lookup_term(&input, column[i]);
        ranks += (rows + DX_LANES - 1) / DX_LANES * DX_LANES;
    }
    /* A constant depth keeps a whole table in registers. */
    if (signal->depth == 3)
        add_tables(signal, 3, inputs, rows, sums);
    else if (signal->depth == 4)
        add_tables(signal, 4, inputs, rows, sums);
    else if (signal->depth == 5)
        add_tables(signal, 5, inputs, rows, sums);
    else
        add_tables(signal, DX_MAX_DEPTH, inputs, rows, sums);
}

const dx_score_kernels DX_KERNELS(dx_score_kernels) = {add_signal};
