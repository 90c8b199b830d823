#include "optimise/ziggurat.h"

#include "base/maths.h"

/* Where the tail starts, and the area of a layer, for 128 layers. */
#define TAIL 3.442619855899
#define AREA 9.91256303526217e-3

static double density(double x) { return dx_exp(-0.5 * x * x); }

void dx_ziggurat_build(dx_ziggurat *ziggurat)
{
    double *width = ziggurat->width;
    double *height = ziggurat->height;
    width[1] = TAIL;
    height[1] = density(TAIL);
    width[0] = AREA / height[1];
    height[0] = 0;
    for (size_t i = 2; i < DX_ZIGGURAT_LAYERS; i++) {
        height[i] = height[i - 1] + AREA / width[i - 1];
        width[i] = sqrt(-2 * dx_log(height[i]));
    }
    width[DX_ZIGGURAT_LAYERS] = 0;
    height[DX_ZIGGURAT_LAYERS] = 1;
}

static double draw_tail(dx_random *random)
{
    for (;;) {
        double beyond = -dx_log(1 - dx_random_unit(random)) / TAIL;
        if (-2 * dx_log(1 - dx_random_unit(random)) > beyond * beyond)
            return TAIL + beyond;
    }
}

double dx_ziggurat_edge(const dx_ziggurat *ziggurat, dx_random *random, size_t layer, double x)
{
    if (layer == 0)
        return copysign(draw_tail(random), x);
    const double *height = &ziggurat->height[layer];
    if (height[0] + dx_random_unit(random) * (height[1] - height[0]) < density(x))
        return x;
    return dx_ziggurat_draw(ziggurat, random);
}
