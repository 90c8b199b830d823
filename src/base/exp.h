/* The steps of dx_exp, which its kernel shares: exp(x) = 2^n exp(r) with |r| <= ln 2 / 2. */
#ifndef DX_BASE_EXP_H
#define DX_BASE_EXP_H

#include "base/maths.h"

#include <string.h>

/* ln 2 in two parts. The first has 21 trailing zero bits, so multiples of it are exact. */
#define DX_LN2_HIGH 0x1.62e42feep-1
#define DX_LN2_LOW 0x1.a39ef35793c76p-33

/* Below this, 2^n is a normal double. */
#define DX_MODERATE_EXPONENT 690

static inline int dx_exp_doublings(double x)
{
    return (int)(x / DX_LN2 + __builtin_copysign(0.5, x));
}

/* exp(r), from its Taylor series. */
static inline double dx_exp_remainder(double x, int n)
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
    double r = (x - n * DX_LN2_HIGH) - n * DX_LN2_LOW;
    double sum = 0;
#pragma GCC unroll 14
    for (int term = 13; term >= 0; term--)
        sum = sum * r + inverse_factorials[term];
    return sum;
}

/* For |x| < DX_MODERATE_EXPONENT: the same bits as with ldexp, without the call. */
static inline double dx_exp_moderate(double x)
{
    int n = dx_exp_doublings(x);
    uint64_t bits = (uint64_t)(n + 1023) << 52;
    double power = 0;
    memcpy(&power, &bits, sizeof power);
    return dx_exp_remainder(x, n) * power;
}

typedef struct dx_exp_kernels {
    void (*logistics)(const float *logits, size_t count, double *out);
} dx_exp_kernels;

DX_DECLARE_KERNELS(dx_exp_kernels)

#endif
