#include "base/maths.h"

#include <math.h>
#include <stdint.h>

/* ln 2 in two parts. The first has 21 trailing zero bits, so multiples of it are exact. */
#define LN2_HIGH 0x1.62e42feep-1
#define LN2_LOW 0x1.a39ef35793c76p-33

/* exp(x) = 2^n exp(r) with |r| <= ln 2 / 2, and exp(r) from its Taylor series. */
double dx_exp(double x)
{
    static const double inverse_factorials[] = {1.0,
                                                1.0,
                                                1.0 / 2,
                                                1.0 / 6,
                                                1.0 / 24,
                                                1.0 / 120,
                                                1.0 / 720,
                                                1.0 / 5040,
                                                1.0 / 40320,
                                                1.0 / 362880,
                                                1.0 / 3628800,
                                                1.0 / 39916800,
                                                1.0 / 479001600,
                                                1.0 / 6227020800};
    if (!(fabs(x) < 750))
        return x < 0 ? 0 : x * INFINITY;
    int n = (int)(x / DX_LN2 + (x < 0 ? -0.5 : 0.5));
    double r = (x - n * LN2_HIGH) - n * LN2_LOW;
    double sum = 0;
    for (int term = 13; term >= 0; term--)
        sum = sum * r + inverse_factorials[term];
    if (n < -1000 || n > 1000)
        return ldexp(sum, n);
    /* The same bits as ldexp, without the call. */
    union {
        uint64_t bits;
        double value;
    } power = {(uint64_t)(n + 1023) << 52};
    return sum * power.value;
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
    return n * LN2_HIGH + (2 * s * sum + n * LN2_LOW);
}
