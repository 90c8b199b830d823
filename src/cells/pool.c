#include "cells/tiles.h"

struct dx_pool {
    dx_arena arena;
    dx_tiles tiles;
    dx_team *team;
    dx_pass *passes; /* those that can run at once */
    size_t pass_count;
};

static void prepare_pass(dx_pass *pass, const dx_tiles *tiles, dx_arena *arena)
{
    size_t rounds = tiles->count * tiles->tile_rounds;
    pass->weights = dx_new(arena, dx_lane_signals, tiles->inputs);
    pass->csm = dx_new(arena, dx_lanes, tiles->row_stride);
    pass->k = dx_new(arena, dx_lanes, tiles->row_stride);
    pass->sums = dx_new(arena, dx_lane_signals, tiles->cell_stride);
    pass->history = dx_new(arena, dx_ballot, rounds * 2 * tiles->cell_stride + DX_BALLOT_SLACK);
    pass->contexts = dx_new(arena, dx_ballot, tiles->cell_stride + DX_BALLOT_SLACK);
    pass->ballots = dx_new(arena, dx_ballot, (tiles->cells->samples + 1) * tiles->row_stride);
}

dx_status dx_pool_new(const dx_cells *cells, const dx_pool_rows *rows, size_t batch, dx_team *team,
                      dx_pool **pool, dx_error *error)
{
    dx_arena arena = {0};
    dx_pool made = {.team = team,
                    .pass_count = dx_min(dx_team_size(team), dx_divide_up(batch, DX_LANES))};
    dx_pool *kept = dx_new(&arena, dx_pool, 1);
    made.passes = dx_new(&arena, dx_pass, made.pass_count);
    bool built = !arena.failed && dx_tiles_build(&made.tiles, cells, rows, team, &arena);
    for (size_t i = 0; built && i < made.pass_count; i++)
        prepare_pass(&made.passes[i], &made.tiles, &arena);
    if (!built || arena.failed) {
        dx_arena_free(&arena);
        return dx_no_memory(error);
    }
    made.arena = arena;
    *kept = made;
    *pool = kept;
    return DX_OK;
}

void dx_pool_free(dx_pool *pool)
{
    if (pool)
        dx_arena_free(&pool->arena);
}

typedef struct job {
    const dx_pool *pool;
    const float *candidates;
    size_t count, most_votes;
    dx_confusion *confusions;
    uint8_t *votes;
    size_t lanes; /* of each pass: the candidates are shared out evenly */
} job;

static void run_pass(const job *j, dx_pass *pass, size_t first)
{
    const dx_tiles *tiles = &j->pool->tiles;
    pass->lanes = dx_min(j->lanes, j->count - first);
    pass->most_votes = j->most_votes;
    pass->votes = j->votes ? j->votes + first * tiles->rows : NULL;
    for (size_t lane = 0; lane < pass->lanes; lane++) {
        const float *candidate = j->candidates + (first + lane) * 2 * tiles->inputs;
        for (size_t i = 0; i < tiles->inputs; i++) {
            pass->weights[i].csm[lane] = candidate[i];
            pass->weights[i].k[lane] = candidate[tiles->inputs + i];
        }
    }
    dx_pool_kernels_for(dx_team_isa(j->pool->team))->run(tiles, pass);
    for (size_t lane = 0; j->confusions && lane < pass->lanes; lane++) {
        size_t tp = pass->caught[lane];
        size_t fp = pass->flagged[lane] - tp;
        j->confusions[first + lane] =
            (dx_confusion){(double)tp, (double)fp, (double)(tiles->rows - tiles->anomalies - fp),
                           (double)(tiles->anomalies - tp)};
    }
}

static void run_passes(void *context, size_t task, size_t worker)
{
    (void)worker;
    const job *j = context;
    for (size_t first = task * j->lanes; first < j->count; first += j->pool->pass_count * j->lanes)
        run_pass(j, &j->pool->passes[task], first);
}

static void run_job(job *j)
{
    size_t passes = dx_divide_up(j->count, DX_LANES);
    j->lanes = dx_divide_up(j->count, dx_max(passes, 1));
    dx_team_run(j->pool->team, dx_min(j->pool->pass_count, passes), run_passes, j);
}

void dx_pool_confusions(dx_pool *pool, const float *candidates, size_t count, size_t most_votes,
                        dx_confusion *confusions)
{
    run_job(&(job){pool, candidates, count, most_votes, .confusions = confusions});
}

void dx_pool_votes(dx_pool *pool, const float *candidates, size_t count, uint8_t *votes)
{
    run_job(&(job){pool, candidates, count, .votes = votes});
}
