/* Eq. 2-4 for one row, in freestanding C99, with the same bits as the kernel in cells/. */
#ifndef DX_SIGNALS_WEIGHED_H
#define DX_SIGNALS_WEIGHED_H

#include "cells/population.h"
#include "signals/groups.h"

typedef struct dx_weighed {
    uint32_t inputs;
    const dx_scale *scales;
    const float *weights;    /* those of csm, then those of k */
    const dx_groups *groups; /* NULL, or the three signals are the inputs instead of `scales` */
} dx_weighed;

#ifdef __GNUC__
#define DX_FUSED __builtin_fmaf
#else
#include <math.h>
#define DX_FUSED fmaf
#endif

static inline void dx_weigh_input(dx_cell *sums, const float *weights, uint32_t inputs,
                                  uint32_t index, float value)
{
    sums->csm = DX_FUSED(value, weights[index], sums->csm);
    sums->k = DX_FUSED(value, weights[inputs + index], sums->k);
}

/* The `signals` of a dx_population whose rows are PAMP, danger and safe, with six `weights`. */
static inline dx_cell dx_weigh_signals(const void *weights, const float *row)
{
    dx_cell sums = {0.0F, 0.0F};
    for (uint32_t i = 0; i < DX_SIGNALS; i++)
        dx_weigh_input(&sums, (const float *)weights, DX_SIGNALS, i, row[i]);
    return sums;
}

/* The `signals` of a dx_population whose `weights` are a dx_weighed. */
static inline dx_cell dx_weighed_signals(const void *weights, const float *row)
{
    const dx_weighed *weighed = (const dx_weighed *)weights;
    if (weighed->groups) {
        float signals[DX_SIGNALS];
        dx_group_signals(weighed->groups, row, signals);
        return dx_weigh_signals(weighed->weights, signals);
    }
    dx_cell sums = {0.0F, 0.0F};
    for (uint32_t i = 0; i < weighed->inputs; i++) {
        const dx_scale *scale = &weighed->scales[i];
        dx_weigh_input(&sums, weighed->weights, weighed->inputs, i,
                       dx_scaled(scale, row[scale->feature]));
    }
    return sums;
}

#endif
