/* Min-max scaling of one feature, in freestanding C99. */
#ifndef DX_SIGNALS_SCALE_H
#define DX_SIGNALS_SCALE_H

#include <stdint.h>

typedef struct dx_scale {
    uint32_t feature;
    float minimum, maximum; /* of the finite training values */
    float median;           /* stands in for a missing value */
    /* For a categorical feature, each code's rank by frequency, from 0 for the commonest, and last
     * the rank of an unseen word. Otherwise a null pointer. */
    const float *ranks;
    uint32_t rank_count;
} dx_scale;

/* The number that stands for a value, before scaling. */
static inline float dx_scale_number(const dx_scale *scale, float value)
{
    if (value != value) /* NOLINT(misc-redundant-expression): NaN, without math.h */
        return scale->median;
    if (!scale->ranks)
        return value;
    return scale->ranks[value >= 0 && value < (float)scale->rank_count ? (uint32_t)value
                                                                       : scale->rank_count - 1];
}

/* In 0..1. Halving first keeps the widest range of floats from overflowing. */
static inline float dx_scaled(const dx_scale *scale, float value)
{
    float above = 0.5F * dx_scale_number(scale, value) - 0.5F * scale->minimum;
    float range = 0.5F * scale->maximum - 0.5F * scale->minimum;
    return !(above > 0 && range > 0) ? 0 : above >= range ? 1 : above / range;
}

#endif
