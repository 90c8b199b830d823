/* Working memory for fitting. Nothing in it outlasts a call, so trials that take turns on a thread
 * share one. */
#ifndef DX_LEARNED_DESK_H
#define DX_LEARNED_DESK_H

#include "signals/learned/kernels.h"
#include "signals/learned/sample.h"

typedef struct dx_desk {
    float *gradient, *curvature, *spare; /* of each row */
    dx_panel panel;                      /* only for tables */
} dx_desk;

static inline dx_desk dx_desk_new(size_t rows, dx_arena *arena)
{
    return (dx_desk){dx_new(arena, float, dx_padded(rows)), dx_new(arena, float, dx_padded(rows)),
                     dx_new(arena, float, dx_padded(rows))};
}

#endif
