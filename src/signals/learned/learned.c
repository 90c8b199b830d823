/* The learned method's table, and scoring. */
#include "base/maths.h"
#include "signals/learned/model.h"

#include <string.h>

#define BLOCKS_PER_TASK 16

static double probability(float logit) { return 1 / (1 + dx_exp(-(double)logit)); }

static void mark_needs(const dx_signal *signal, bool *needed)
{
    for (size_t i = 0; i < signal->curve_count; i++)
        needed[signal->curves[i].feature] = true;
    for (size_t i = 0; i < signal->lookup_count; i++)
        needed[signal->lookups[i].feature] = true;
    for (size_t i = 0; i < signal->relation_count; i++)
        for (size_t k = 0; k < DX_RELATION_SIZE; k++)
            needed[signal->relations[i].feature[k]] = true;
    for (size_t i = 0; i < signal->input_count; i++)
        needed[signal->inputs[i].feature] = true;
}

static dx_lanes lay_out_lanes(const dx_signal *signal, dx_arena *arena)
{
    const size_t depth = signal->depth;
    size_t curve_groups = dx_divide_up(signal->curve_count, DX_LANES);
    dx_curve_group *curves = dx_new(arena, dx_curve_group, curve_groups);
    dx_test_group *tests =
        dx_new(arena, dx_test_group, (dx_divide_up(signal->table_count, DX_LANES) * depth));
    for (size_t i = 0; curves && i < curve_groups * DX_LANES; i++) {
        const dx_curve *curve = &signal->curves[i < signal->curve_count ? i : 0];
        dx_curve_group *group = &curves[i / DX_LANES];
        group->feature[i % DX_LANES] = curve->feature;
        group->missing[i % DX_LANES] = i < signal->curve_count ? curve->missing : 0;
        for (size_t k = 0; k < DX_KNOTS; k++) {
            group->knot[k][i % DX_LANES] = curve->knot[k];
            group->value[k][i % DX_LANES] = i < signal->curve_count ? curve->value[k] : 0;
        }
    }
    for (size_t i = 0; tests && i < signal->table_count; i++) {
        for (size_t k = 0; k < depth; k++) {
            dx_test_group *group = &tests[i / DX_LANES * depth + k];
            group->input[i % DX_LANES] = signal->tested[i * depth + k];
            group->cut[i % DX_LANES] = signal->cuts[i * depth + k];
        }
    }
    return (dx_lanes){signal, curves, tests};
}

dx_status dx_learned_publish(dx_learned_model *model, dx_fitted *fitted, dx_error *error)
{
    model->needed = dx_new(&fitted->arena, bool, model->features);
    for (size_t which = 0; !fitted->arena.failed && which < DX_SIGNALS; which++) {
        mark_needs(dx_model_signal(model, which), model->needed);
        model->lanes[which] = lay_out_lanes(dx_model_signal(model, which), &fitted->arena);
    }
    if (fitted->arena.failed)
        return dx_no_memory(error);
    fitted->state = model;
    fitted->threshold = probability(model->threshold);
    return DX_OK;
}

static bool needs(const void *state, size_t feature)
{
    return ((const dx_learned_model *)state)->needed[feature];
}

const dx_scorer *dx_learned_scorer(const void *state)
{
    return &((const dx_learned_model *)state)->scorer;
}

float dx_learned_threshold(const void *state)
{
    return ((const dx_learned_model *)state)->threshold;
}

float dx_learned_logit(const void *state, const float *row, dx_isa isa)
{
    const dx_learned_model *model = state;
    const dx_score_kernels *kernels = dx_score_kernels_for(isa);
    return model->scorer.bias + kernels->sum_row(&model->lanes[DX_EVIDENCE], row) +
           kernels->sum_row(&model->lanes[DX_DANGER], row);
}

static double score_row(const void *state, const float *values, dx_isa isa)
{
    return probability(dx_learned_logit(state, values, isa));
}

typedef struct scoring {
    const dx_learned_model *model;
    const dx_frame *frame;
    const dx_score_kernels *kernels;
    size_t stride;
    size_t room;   /* the floats that each worker has */
    float *memory; /* a block of each feature, then one of each input */
    double *scores;
} scoring;

static void score_block(const scoring *s, size_t first, float *values)
{
    const dx_learned_model *model = s->model;
    size_t rows = dx_min(DX_SCORE_BLOCK, s->frame->rows - first);
    for (size_t j = 0; j < model->features; j++)
        if (model->needed[j])
            dx_frame_read(s->frame, j, first, rows, values + j * s->stride);
    float sums[DX_SIGNALS][DX_SCORE_BLOCK] = {0};
    for (size_t which = 0; which < DX_SIGNALS; which++)
        s->kernels->add_signal(dx_model_signal(model, which), values, s->stride, rows,
                               values + model->features * s->stride, sums[which]);
    for (size_t i = 0; i < rows; i++)
        s->scores[first + i] =
            probability(model->scorer.bias + sums[DX_EVIDENCE][i] + sums[DX_DANGER][i]);
}

static void score_blocks(void *context, size_t task, size_t worker)
{
    const scoring *s = context;
    size_t first = task * BLOCKS_PER_TASK * DX_SCORE_BLOCK;
    size_t end = dx_min(first + BLOCKS_PER_TASK * DX_SCORE_BLOCK, s->frame->rows);
    for (; first < end; first += DX_SCORE_BLOCK)
        score_block(s, first, s->memory + worker * s->room);
}

static dx_status score(const void *state, const dx_frame *frame, dx_team *team, double *scores,
                       dx_error *error)
{
    const dx_learned_model *model = state;
    size_t tasks = dx_divide_up(frame->rows, BLOCKS_PER_TASK * DX_SCORE_BLOCK);
    size_t inputs = dx_max(model->scorer.evidence.input_count, model->scorer.danger.input_count);
    scoring s = {model, frame, dx_score_kernels_for(dx_team_isa(team)), .scores = scores};
    s.stride = dx_min(dx_padded(frame->rows), DX_SCORE_BLOCK + DX_LANES);
    s.room = (model->features + inputs) * s.stride;
    dx_arena arena = {0};
    s.memory = dx_new(&arena, float, (tasks > 1 ? dx_team_size(team) : 1) * s.room);
    if (!s.memory)
        return dx_no_memory(error);
    dx_team_run(team, tasks, score_blocks, &s);
    dx_arena_free(&arena);
    return DX_OK;
}

const dx_method dx_learned = {.name = "learned",
                              .options = &dx_learned_options,
                              .fit = dx_learned_fit,
                              .load = dx_learned_load,
                              .save = dx_learned_save,
                              .needs = needs,
                              .score = score,
                              .score_row = score_row,
                              .explainer = &dx_learned_explainer};
