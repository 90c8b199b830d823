/* scorer.h for a block of rows, with a row in each lane. */
#include "signals/learned/kernels.h"
#include "signals/learned/terms.h"

/* The vectors of rows that go through all the tables together. Their sums stay in registers, and
 * their inputs in the nearest cache. */
#define TILE (PARTS < 4 ? 4 / PARTS : 1)

VECTOR_OP void add_to(float *sums, vfloat term) { v_store(sums, v_add(v_load(sums), term)); }

static void add_curve(const dx_curve *curve, const float *values, size_t rows, float *restrict sums)
{
    float knots[2 * DX_KNOTS] = {0}, widths[DX_KNOTS] = {0}, rises[DX_KNOTS] = {0};
    for (size_t k = 0; k < DX_KNOTS; k++)
        knots[k] = curve->knot[k];
    for (size_t k = 0; k + 1 < DX_KNOTS; k++) {
        widths[k] = curve->knot[k + 1] - curve->knot[k];
        rises[k] = curve->value[k + 1] - curve->value[k];
    }
    for (size_t i = 0; i < rows; i += DX_LANES) {
        vfloat raw = v_load(values + i);
        vfloat x = v_min(v_max(raw, v_splat(knots[0])), v_splat(knots[DX_KNOTS - 1]));
        vindex at = {0};
        UNROLLED
        for (size_t step = 1; step <= DX_KNOT_BITS; step++) {
            const int32_t half = DX_KNOTS >> step;
            at = v_step(v_greater(x, v_permute(knots + half, DX_KNOTS, at)), at, half);
        }
        v_line line = {v_permute(knots, DX_KNOTS, at), v_permute(widths, DX_KNOTS, at),
                       v_permute(curve->value, DX_KNOTS, at), v_permute(rises, DX_KNOTS, at)};
        add_to(sums + i, v_curve_term(line, raw, x, v_splat(curve->missing)));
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
        add_to(sums + i, v_on_grid(v_divide(v_multiply(v_splat(relation->height), square),
                                            v_add(square, v_splat(DX_RELATION_HALF)))));
    }
}

VECTOR_OP void add_tile(const dx_signal *signal, size_t depth, const float *const *inputs,
                        size_t first, size_t vectors, float *sums)
{
    vfloat sum[TILE];
    UNROLLED
    for (size_t v = 0; v < vectors; v++)
        sum[v] = v_load(sums + first + v * DX_LANES);
    for (size_t table = 0; table < signal->table_count; table++) {
        vindex cell[TILE] = {0};
        UNROLLED
        for (size_t k = 0; k < depth; k++) {
            const float *tested = inputs[signal->tested[table * depth + k]] + first;
            vfloat cut = v_splat(signal->cuts[table * depth + k]);
            UNROLLED
            for (size_t v = 0; v < vectors; v++)
                cell[v] = v_step(v_greater(v_load(tested + v * DX_LANES), cut), cell[v],
                                 1 << (depth - 1 - k));
        }
        const float *cells = signal->cells + (table << depth);
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            sum[v] = v_add(sum[v], v_permute(cells, (size_t)1 << depth, cell[v]));
    }
    UNROLLED
    for (size_t v = 0; v < vectors; v++)
        v_store(sums + first + v * DX_LANES, sum[v]);
}

VECTOR_OP void add_tables(const dx_signal *signal, size_t depth, const float *const *inputs,
                          size_t rows, float *sums)
{
    size_t first = 0;
    for (; first + TILE * DX_LANES <= rows; first += TILE * DX_LANES)
        add_tile(signal, depth, inputs, first, TILE, sums);
    for (; first < rows; first += DX_LANES)
        add_tile(signal, depth, inputs, first, 1, sums);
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
    /* A constant depth keeps a table's cells in registers. */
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
