/* The DCA for DX_LANES candidates at once, with no branch on the data.
 *
 * Forwards, each tile's signals are computed and the cells sample them. What is kept of a sampling
 * is two ballots: whether the cell stayed, and whether it would be mature. Backwards, each cell
 * carries the context that it next presents to the rows that it sampled, and votes are counted one
 * bit plane at a time. */
#include "cells/ballots.h"

#include <string.h>

/* As many independent sums as the registers hold, to hide the latency of each. */
#define ROWS_AT_ONCE (PARTS == 1 ? 8 : PARTS < DX_LANES ? 2 : 1)
#define CELLS_AT_ONCE (PARTS == 1 ? 8 : PARTS == 2 ? 2 : 1)
#define ROUNDS_AHEAD 24

static size_t rounds_in(const dx_tiles *tiles, const dx_tile *tile)
{
    return dx_divide_up(tile->rows, tiles->round_rows);
}

static dx_ballot *history_of(const dx_tiles *tiles, const dx_pass *pass, size_t round)
{
    return pass->history + round * 2 * tiles->cell_stride;
}

VECTOR_OP void weigh_rows(const dx_lane_signals *weights, const uint32_t *inputs, size_t count,
                          const float *values, dx_lanes *csm_out, dx_lanes *k_out)
{
    vfloat csm[ROWS_AT_ONCE];
    vfloat k[ROWS_AT_ONCE];
    EACH (row, ROWS_AT_ONCE)
        csm[row] = k[row] = v_splat(0);
    for (size_t i = 0; i < count; i++, values += DX_BUNDLE_ROWS) {
        __builtin_prefetch((const char *)values + DX_FETCH_AHEAD);
        vfloat csm_weight = v_load(weights[inputs[i]].csm);
        vfloat k_weight = v_load(weights[inputs[i]].k);
        EACH (row, ROWS_AT_ONCE) {
            csm[row] = v_fma(v_splat(values[row]), csm_weight, csm[row]);
            k[row] = v_fma(v_splat(values[row]), k_weight, k[row]);
        }
    }
    EACH (row, ROWS_AT_ONCE) {
        v_store(csm_out[row], csm[row]);
        v_store(k_out[row], k[row]);
    }
}

static void compute_signals(const dx_tile *tile, const dx_pass *pass)
{
    const uint32_t *inputs = tile->inputs;
    const float *values = tile->values;
    for (size_t bundle = 0, slot = 1; bundle < tile->bundles; bundle++) {
        size_t count = *inputs++;
        for (size_t row = 0; row < DX_BUNDLE_ROWS; row += ROWS_AT_ONCE, slot += ROWS_AT_ONCE)
            weigh_rows(pass->weights, inputs, count, values + row, pass->csm + slot,
                       pass->k + slot);
        inputs += count;
        values += count * DX_BUNDLE_ROWS;
    }
}

/* A pass streams through more memory than the caches hold, and in an order that the processor does
 * not foresee. So each step of the work on a tile also fetches a little of the next tile. */
typedef struct lookahead {
    const char *values, *history;
    size_t values_step;
} lookahead;

static lookahead look_ahead(const dx_tiles *tiles, const dx_pass *pass, size_t index)
{
    size_t next = dx_min(index + 1, tiles->count - 1);
    size_t steps = tiles->tile_rounds * dx_divide_up(tiles->cells->count, CELLS_AT_ONCE);
    return (lookahead){(const char *)tiles->tiles[next].values,
                       (const char *)history_of(tiles, pass, next * tiles->tile_rounds),
                       dx_min(tiles->tiles[next].bytes / steps, DX_CACHE_LINE)};
}

VECTOR_OP void fetch_step(lookahead *ahead)
{
    __builtin_prefetch(ahead->values, 0, 2);
    __builtin_prefetch(ahead->history, 0, 2);
    ahead->values += ahead->values_step;
    ahead->history += CELLS_AT_ONCE * 2 * sizeof(dx_ballot);
}

VECTOR_OP vfloat signal_at(const void *signals, uint64_t place)
{
    return v_load((const float *)((const char *)signals + place * DX_PLACE_BYTES));
}

/* dx_cell_sample, for a few cells from `first` on, through the rounds of a tile. Each step begins
 * by judging the sums that the last one left, so that no mask has to outlive a step. */
VECTOR_OP void sample(const dx_tiles *tiles, const dx_pass *pass, size_t index, size_t first,
                      size_t rounds, lookahead *ahead)
{
    const uint16_t *places = dx_places_of(tiles, index, first);
    dx_ballot *history = history_of(tiles, pass, index * tiles->tile_rounds) + first;
    size_t stride = tiles->cell_stride;
    const void *row_csm = pass->csm;
    const void *row_k = pass->k;
    dx_lane_signals *sums = pass->sums + first;
    vfloat csm[CELLS_AT_ONCE];
    vfloat k[CELLS_AT_ONCE];
    vfloat threshold[CELLS_AT_ONCE];
    EACH (cell, CELLS_AT_ONCE) {
        csm[cell] = v_load(sums[cell].csm);
        k[cell] = v_load(sums[cell].k);
        threshold[cell] = v_splat(tiles->thresholds[first + cell]);
    }
    for (const uint16_t *end = places + rounds * DX_SQUAD; places < end; places += DX_SQUAD) {
        fetch_step(ahead);
        __builtin_prefetch((const char *)places + DX_FETCH_AHEAD);
        put_positive(k, CELLS_AT_ONCE, history + stride);
        vmask stayed[CELLS_AT_ONCE];
        EACH (cell, CELLS_AT_ONCE) {
            uint64_t place = place_at(places, cell);
            stayed[cell] = v_at_most(csm[cell], threshold[cell]);
            put_next_ballot(stayed, cell, history);
            csm[cell] = add_unless_reset(stayed[cell], csm[cell], signal_at(row_csm, place));
            k[cell] = add_unless_reset(stayed[cell], k[cell], signal_at(row_k, place));
        }
        history += 2 * stride;
    }
    EACH (cell, CELLS_AT_ONCE) {
        v_store(sums[cell].csm, csm[cell]);
        v_store(sums[cell].k, k[cell]);
    }
}

static void run_forwards(const dx_tiles *tiles, const dx_pass *pass)
{
    memset(pass->sums, 0, tiles->cell_stride * sizeof *pass->sums);
    for (size_t index = 0; index < tiles->count; index++) {
        size_t rounds = rounds_in(tiles, &tiles->tiles[index]);
        lookahead ahead = look_ahead(tiles, pass, index);
        compute_signals(&tiles->tiles[index], pass);
        for (size_t cell = 0; cell < tiles->cells->count; cell += CELLS_AT_ONCE)
            sample(tiles, pass, index, cell, rounds, &ahead);
    }
}

/* Gives each row of a tile the contexts that its cells present. The layout is copied, since a store
 * of ballots might otherwise have changed it. */
static void present(const dx_tiles *layout, const dx_pass *pass, size_t index)
{
    const dx_tiles tiles = *layout;
    size_t stride = tiles.cell_stride;
    size_t samples = tiles.cells->samples;
    size_t first = index * tiles.tile_rounds;
    size_t behind = dx_min(first, ROUNDS_AHEAD) * stride;
    const dx_ballot *histories = pass->history;
    dx_ballot *contexts = pass->contexts;
    dx_ballot *ballots = pass->ballots;
    for (size_t round = first + rounds_in(&tiles, &tiles.tiles[index]); round-- > first;) {
        const dx_ballot *history = histories + round * 2 * stride;
        const uint16_t *deck = tiles.decks + round * stride;
        __builtin_prefetch(tiles.anomalous + round * tiles.round_rows);
        look_up(ballots + (round - first) * tiles.round_rows, tiles.row_stride, contexts, stride,
                deck, samples, tiles.round_rows);
        for (size_t cell = 0; cell < stride; cell += RUN) {
            __builtin_prefetch(deck - behind + cell);
            __builtin_prefetch(history - 2 * behind + 2 * cell);
            __builtin_prefetch(history - 2 * behind + 2 * cell + RUN);
            ballot_run stayed = run_at(history + cell);
            run_put(contexts + cell, (stayed & run_at(contexts + cell)) |
                                         (~stayed & run_at(history + stride + cell)));
        }
    }
}

/* Adds up the votes of a run of rows, two at a time; planes[b] gets bit b of each count. */
VECTOR_OP void count_votes(const dx_tiles *tiles, const dx_ballot *ballots, size_t plane_count,
                           ballot_run *planes)
{
    EACH (b, plane_count)
        planes[b] = (ballot_run){0};
    size_t samples = tiles->cells->samples;
    for (size_t s = 0; s < samples; s += 2) {
        ballot_run one = run_at(ballots + s * tiles->row_stride);
        ballot_run other =
            s + 1 < samples ? run_at(ballots + (s + 1) * tiles->row_stride) : (ballot_run){0};
        ballot_run carry = (one & other) | (planes[0] & (one ^ other));
        planes[0] ^= one ^ other;
        EACH (b, plane_count - 1) {
            planes[b + 1] ^= carry;
            carry &= ~planes[b + 1];
        }
    }
}

/* Overwrites the first line of ballots with "this row has over most_votes votes". */
VECTOR_OP void flag_rows(const dx_tiles *tiles, const dx_pass *pass, size_t rows,
                         size_t plane_count)
{
    for (size_t row = 0; row < rows; row += RUN) {
        ballot_run planes[8];
        ballot_run over = {0};
        count_votes(tiles, pass->ballots + row, plane_count, planes);
        EACH (b, plane_count)
            over = pass->most_votes >> b & 1 ? over & planes[b] : over | planes[b];
        run_put(pass->ballots + row, over);
    }
    run_put(pass->ballots + rows, (ballot_run){0});
}

static void count_flags(const dx_tiles *tiles, dx_pass *pass, size_t index)
{
    const dx_tile *tile = &tiles->tiles[index];
    const uint16_t *anomalous = tiles->anomalous + index * tiles->tile_rows;
    if (tiles->cells->samples < 16)
        flag_rows(tiles, pass, tile->rows, 4);
    else
        flag_rows(tiles, pass, tile->rows, 8);
    size_t padded = dx_divide_up(tile->rows, RUN) * RUN;
    for (size_t lane = 0; lane < pass->lanes; lane++) {
        dx_ballot bit = (dx_ballot)(1U << lane);
        uint16_t flagged = 0;
        uint16_t caught = 0;
        for (size_t row = 0; row < padded; row++) {
            uint16_t flag = (pass->ballots[row] & bit) != 0;
            flagged += flag;
            caught += flag & anomalous[row];
        }
        pass->flagged[lane] += flagged;
        pass->caught[lane] += caught;
    }
}

static void write_votes(const dx_tiles *tiles, const dx_pass *pass, size_t index)
{
    size_t rows = tiles->tiles[index].rows;
    for (size_t row = 0; row < rows; row += RUN) {
        ballot_run planes[8];
        count_votes(tiles, pass->ballots + row, 8, planes);
        for (size_t lane = 0; lane < pass->lanes; lane++) {
            ballot_run votes = {0};
            EACH (b, 8)
                votes |= (planes[b] >> lane & 1) << b;
            uint8_t *out = pass->votes + lane * tiles->rows + index * tiles->tile_rows + row;
            for (size_t i = 0; i < dx_min(RUN, rows - row); i++)
                out[i] = (uint8_t)votes[i];
        }
    }
}

static void run(const dx_tiles *tiles, dx_pass *pass)
{
    memset(pass->flagged, 0, sizeof pass->flagged);
    memset(pass->caught, 0, sizeof pass->caught);
    if (tiles->rows == 0)
        return;
    run_forwards(tiles, pass);
    for (size_t cell = 0; cell < tiles->cells->count; cell++) /* at the end, all cells present */
        pass->contexts[cell] = v_bits(v_greater(v_load(pass->sums[cell].k), v_splat(0)));
    for (size_t index = tiles->count; index-- > 0;) {
        present(tiles, pass, index);
        if (pass->votes)
            write_votes(tiles, pass, index);
        else
            count_flags(tiles, pass, index);
    }
}

const dx_pool_kernels DX_KERNELS(dx_pool_kernels) = {run};
