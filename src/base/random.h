/* Seeded random numbers: SplitMix64 (Steele, Lea and Flood 2014). Its state is a counter, so a
 * stream can start anywhere at no cost. */
#ifndef DX_BASE_RANDOM_H
#define DX_BASE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

typedef struct dx_random {
    uint64_t counter;
} dx_random;

/* A bijection of 64 bits in which each input bit reaches every output bit. */
static inline uint64_t dx_mix(uint64_t x)
{
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

/* Each use of one seed takes its own `stream`: a fold number, say, or a few letters in hex. */
static inline dx_random dx_random_start(uint64_t seed, uint64_t stream)
{
    dx_random random = {dx_mix(dx_mix(seed + 0x9e3779b97f4a7c15U) + stream)};
    return random;
}

static inline uint64_t dx_random_bits(dx_random *random)
{
    random->counter += 0x9e3779b97f4a7c15U;
    return dx_mix(random->counter);
}

/* Uniform in [0, 1). */
static inline double dx_random_unit(dx_random *random)
{
    return (double)(dx_random_bits(random) >> 11) * 0x1p-53;
}

/* Uniform in 0..bound - 1, for a bound of at most 2^32. The bias is under bound / 2^32. */
static inline size_t dx_random_below(dx_random *random, size_t bound)
{
    return (size_t)((dx_random_bits(random) >> 32) * bound >> 32);
}

/* From N(0, 1). */
double dx_random_gaussian(dx_random *random);

/* Fills `order` with 0..count - 1 in a random order. */
void dx_random_permutation(dx_random *random, uint32_t *order, size_t count);

#endif
