#include "base/random.h"

#include "base/maths.h"

#include <math.h>

/* Marsaglia's polar method. sqrt is exactly rounded, so it is the same everywhere. */
double dx_random_gaussian(dx_random *random)
{
    for (;;) {
        double u = 2 * dx_random_unit(random) - 1;
        double v = 2 * dx_random_unit(random) - 1;
        double radius = u * u + v * v;
        if (radius > 0 && radius < 1)
            return u * sqrt(-2 * dx_log(radius) / radius);
    }
}

/* The inside-out Fisher-Yates shuffle. */
void dx_random_permutation(dx_random *random, uint32_t *order, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t place = dx_random_below(random, i + 1);
        order[i] = place == i ? 0 : order[place];
        order[place] = (uint32_t)i;
    }
}
