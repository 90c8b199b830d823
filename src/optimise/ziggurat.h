/* Gaussian numbers by the ziggurat method (Marsaglia and Tsang 2000). A search draws one for most
 * parameters of most candidates, which repays the table that dx_random_gaussian does without. */
#ifndef DX_OPTIMISE_ZIGGURAT_H
#define DX_OPTIMISE_ZIGGURAT_H

#include "base/random.h"

#include <math.h>

#define DX_ZIGGURAT_LAYERS 128

/* Layers of equal area under exp(-x^2 / 2), from the widest up. Layer 0 stands for the tail too. */
typedef struct dx_ziggurat {
    double width[DX_ZIGGURAT_LAYERS + 1], height[DX_ZIGGURAT_LAYERS + 1];
} dx_ziggurat;

void dx_ziggurat_build(dx_ziggurat *ziggurat);

/* Finishes the one draw in 36 that falls outside the layer above its own. */
double dx_ziggurat_edge(const dx_ziggurat *ziggurat, dx_random *random, size_t layer, double x);

/* From N(0, 1). */
static inline double dx_ziggurat_draw(const dx_ziggurat *ziggurat, dx_random *random)
{
    uint64_t bits = dx_random_bits(random);
    size_t layer = bits % DX_ZIGGURAT_LAYERS;
    double x = ((double)(bits >> 11) * 0x1p-52 - 1) * ziggurat->width[layer];
    return fabs(x) < ziggurat->width[layer + 1] ? x : dx_ziggurat_edge(ziggurat, random, layer, x);
}

#endif
