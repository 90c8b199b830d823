/* The confusion matrix and the measures made from it (the paper's Eq. 8 and 9). Counts may be
 * weighted. An undefined measure is NaN. */
#ifndef DX_METRICS_CONFUSION_H
#define DX_METRICS_CONFUSION_H

#include <math.h>

typedef struct dx_confusion {
    double tp, fp, tn, fn;
} dx_confusion;

static inline double dx_share(double part, double whole) { return whole > 0 ? part / whole : NAN; }
static inline double dx_total(dx_confusion c) { return c.tp + c.fp + c.tn + c.fn; }
static inline double dx_accuracy(dx_confusion c) { return dx_share(c.tp + c.tn, dx_total(c)); }
static inline double dx_sensitivity(dx_confusion c) { return dx_share(c.tp, c.tp + c.fn); }
static inline double dx_specificity(dx_confusion c) { return dx_share(c.tn, c.tn + c.fp); }
static inline double dx_precision(dx_confusion c) { return dx_share(c.tp, c.tp + c.fp); }

static inline double dx_balanced_accuracy(dx_confusion c)
{
    return (dx_sensitivity(c) + dx_specificity(c)) / 2;
}

/* The accuracy of always naming the larger class. */
static inline double dx_baseline(dx_confusion c)
{
    return dx_share(fmax(c.tp + c.fn, c.tn + c.fp), dx_total(c));
}

/* Eq. 9, in the form that is 0 rather than undefined when no anomaly is found. */
static inline double dx_f_measure(dx_confusion c)
{
    return dx_share(2 * c.tp, 2 * c.tp + c.fp + c.fn);
}

/* Matthews's correlation coefficient. */
static inline double dx_mcc(dx_confusion c)
{
    return dx_share(c.tp * c.tn - c.fp * c.fn,
                    sqrt((c.tp + c.fp) * (c.tp + c.fn) * (c.tn + c.fp) * (c.tn + c.fn)));
}

#endif
