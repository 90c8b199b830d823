/* scorer.h with a row in each lane or, for one row, a term in each. Every step rounds as there. */
#include "base/simd/vector.h"
#include "signals/learned/kernels.h"

#include <string.h>

VECTOR_OP vfloat on_grid(vfloat term)
{
    return v_subtract(v_add(term, v_splat(DX_GRID_SHIFT)), v_splat(DX_GRID_SHIFT));
}

VECTOR_OP void add_on_grid(float *sums, vfloat term)
{
    v_store(sums, v_add(v_load(sums), on_grid(term)));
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

VECTOR_OP vfloat curve_terms(const dx_curve_group *group, const float *row)
{
    float picked[DX_LANES];
    UNROLLED
    for (size_t lane = 0; lane < DX_LANES; lane++)
        picked[lane] = row[group->feature[lane]];
    vfloat raw = v_load(picked);
    vfloat low = v_load(group->knot[0]), high = v_load(group->knot[1]);
    vfloat from = v_load(group->value[0]), to = v_load(group->value[1]);
    vfloat x = v_min(v_max(raw, low), v_load(group->knot[DX_KNOTS - 1]));
    UNROLLED
    for (size_t k = 1; k + 1 < DX_KNOTS; k++) {
        vmask past = v_greater(x, v_load(group->knot[k]));
        low = v_select(past, v_load(group->knot[k]), low);
        high = v_select(past, v_load(group->knot[k + 1]), high);
        from = v_select(past, v_load(group->value[k]), from);
        to = v_select(past, v_load(group->value[k + 1]), to);
    }
    vfloat along = v_divide(v_subtract(x, low), v_subtract(high, low));
    vfloat term = v_add(from, v_multiply(along, v_subtract(to, from)));
    return on_grid(v_select(v_at_most(raw, raw), term, v_load(group->missing)));
}

/* `size` is how many of `inputs` may be read. */
VECTOR_OP float sum_tables(const dx_lanes *lanes, const float *inputs, size_t size)
{
    static const float lane_numbers[DX_LANES] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                 8, 9, 10, 11, 12, 13, 14, 15};
    const dx_signal *signal = lanes->signal;
    const dx_test_group *test = lanes->tests;
    vfloat sum = v_splat(0);
    for (size_t first = 0; first < signal->table_count; first += DX_LANES) {
        vfloat cell = v_load(lane_numbers); /* the doublings make it the table's offset */
        vmask real = v_greater(v_splat((float)(signal->table_count - first)), cell);
        for (size_t k = 0; k < signal->depth; k++, test++) {
            vfloat x = v_lookup(inputs, size, v_load_bytes(test->input));
            cell = v_add(cell, cell);
            cell = v_select(v_greater(x, v_load(test->cut)), v_add(cell, v_splat(1)), cell);
        }
        vfloat terms =
            v_gather(signal->cells + (first << signal->depth), v_select(real, cell, v_splat(0)));
        sum = v_select(real, v_add(sum, terms), sum);
    }
    return v_sum(sum);
}

static float sum_row(const dx_lanes *lanes, const float *row)
{
    const dx_signal *signal = lanes->signal;
    float inputs[DX_MAX_INPUTS];
    if (PART_LANES == 1)
        return dx_signal_sum(signal, row, inputs);
    const size_t size = signal->input_count <= 64 ? 64 : DX_MAX_INPUTS;
    if (signal->table_count)
        memset(inputs, 0, size * sizeof *inputs);
    dx_signal_inputs(signal, row, inputs);
    vfloat curves = v_splat(0);
    for (size_t group = 0; group * DX_LANES < signal->curve_count; group++)
        curves = v_add(curves, curve_terms(&lanes->curves[group], row));
    float sum = v_sum(curves);
    for (size_t i = 0; i < signal->lookup_count; i++)
        sum += dx_lookup_term(&signal->lookups[i], row[signal->lookups[i].feature]);
    for (size_t i = 0; i < signal->relation_count; i++)
        sum += dx_relation_term(&signal->relations[i], row);
    return sum +
           (size == 64 ? sum_tables(lanes, inputs, 64) : sum_tables(lanes, inputs, DX_MAX_INPUTS));
}

const dx_score_kernels DX_KERNELS(dx_score_kernels) = {sum_row, add_signal};
