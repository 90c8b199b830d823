/* Columns grouped into PAMP, danger and safe signals, in freestanding C99. A signal is the mean of
 * its columns, each scaled to 0..1, or 0 if it has none. */
#ifndef DX_SIGNALS_GROUPS_H
#define DX_SIGNALS_GROUPS_H

#include "signals/scale.h"

#include <stdbool.h>

enum { DX_PAMP, DX_DANGER, DX_SAFE, DX_SIGNALS };

/* A column may be a member of several groups, with a different scale in each. */
typedef struct dx_groups {
    uint32_t sizes[DX_SIGNALS];
    const dx_scale *scales; /* the members of PAMP, then of danger, then of safe */
    const bool *low;        /* for each member: whether it is low values that give the signal */
} dx_groups;

static inline float dx_member_strength(const dx_scale *scale, bool low, float value)
{
    const float scaled = dx_scaled(scale, value);
    return low ? 1.0F - scaled : scaled;
}

/* `row` holds the schema's features. */
static inline void dx_group_signals(const dx_groups *groups, const float *row,
                                    float signals[DX_SIGNALS])
{
    uint32_t member = 0;
    for (int signal = 0; signal < DX_SIGNALS; signal++) {
        const uint32_t size = groups->sizes[signal];
        float sum = 0.0F;
        for (const uint32_t end = member + size; member < end; member++) {
            const dx_scale *scale = &groups->scales[member];
            sum += dx_member_strength(scale, groups->low[member], row[scale->feature]);
        }
        signals[signal] = size ? sum / (float)size : 0.0F;
    }
}

#endif
