#include "base/maths.h"

#include "base/exp.h"

#include <math.h>

double dx_exp(double x)
{
    if (fabs(x) < DX_MODERATE_EXPONENT)
        return dx_exp_moderate(x);
    if (!(fabs(x) < 750))
        return x < 0 ? 0 : x * INFINITY;
    int n = dx_exp_doublings(x);
    return ldexp(dx_exp_remainder(x, n), n);
}

void dx_logistics(dx_isa isa, const float *logits, size_t count, double *out)
{
    dx_exp_kernels_for(isa)->logistics(logits, count, out);
}

/* log(m 2^n) = n ln 2 + 2 atanh(s) with s = (m - 1) / (m + 1), and m within a factor sqrt 2 of 1.
 */
double dx_log(double x)
{
    static const double inverse_odds[] = {1.0,      1.0 / 3,  1.0 / 5,  1.0 / 7,  1.0 / 9, 1.0 / 11,
                                          1.0 / 13, 1.0 / 15, 1.0 / 17, 1.0 / 19, 1.0 / 21};
    if (!(x > 0) || isinf(x))
        return x == 0 ? -INFINITY : x > 0 ? x : NAN;
    int n = 0;
    double m = frexp(x, &n);
    if (m < M_SQRT1_2) {
        m *= 2;
        n--;
    }
    double s = (m - 1) / (m + 1);
    double sum = 0;
    for (int term = 10; term >= 0; term--)
        sum = sum * (s * s) + inverse_odds[term];
    return n * DX_LN2_HIGH + (2 * s * sum + n * DX_LN2_LOW);
}
