/* Plain loops over doubles, which the compiler vectorises. */
#include "base/exp.h"

#include <math.h>

static void logistics(const float *logits, size_t count, double *restrict out)
{
    int extreme = 0;
    for (size_t i = 0; i < count; i++)
        extreme |= !(fabsf(logits[i]) < DX_MODERATE_EXPONENT);
    if (extreme)
        for (size_t i = 0; i < count; i++)
            out[i] = 1 / (1 + dx_exp(-(double)logits[i]));
    else
        for (size_t i = 0; i < count; i++)
            out[i] = 1 / (1 + dx_exp_moderate(-(double)logits[i]));
}

const dx_exp_kernels DX_KERNELS(dx_exp_kernels) = {logistics};
