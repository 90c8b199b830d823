/* Seeded random numbers. */
#ifndef SIMULATE_CHANCE_H
#define SIMULATE_CHANCE_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

static inline uint64_t next_bits(uint64_t *state) /* SplitMix64 */
{
    uint64_t x = *state += 0x9e3779b97f4a7c15U;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

static inline double uniform(uint64_t *state)
{
    return ((double)(next_bits(state) >> 12) + 0.5) * 0x1p-52;
}

static inline uint32_t below(uint64_t *state, size_t bound)
{
    return (uint32_t)(next_bits(state) % bound);
}

static inline double exponential(uint64_t *state, double mean)
{
    return -mean * log(uniform(state));
}

/* Log-logistic: like a log-normal whose logarithm has this deviation, with heavier tails. */
static inline double around(uint64_t *state, double median, double deviation)
{
    double u = uniform(state);
    return median * exp(0.55 * deviation * log(u / (1 - u)));
}

#endif
