/* Radix sorting, for the places where qsort shows in a profile. */
#ifndef DX_BASE_SORT_H
#define DX_BASE_SORT_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Sorts `keys` by their bits from `lowest_bit` up, stably, so the bits below can carry a payload.
 * `spare` has room for as many keys. */
void dx_sort_keys(uint64_t *keys, uint64_t *spare, size_t count, unsigned lowest_bit);

/* Integers in the order of the floats that they stand for. Both zeros have one key. */
static inline uint32_t dx_float_key(float value)
{
    uint32_t bits = 0;
    value += 0.0F;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 31 ? ~bits : bits | 0x80000000U;
}

static inline float dx_key_float(uint32_t key)
{
    uint32_t bits = key >> 31 ? key & 0x7fffffffU : ~key;
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif
