/* exp and log that give the same bits on every processor, which libm does not promise. Whatever
 * reaches a model uses these. Both are within a few units in the last place. */
#ifndef DX_BASE_MATHS_H
#define DX_BASE_MATHS_H

#include "base/isa.h"

#define DX_LN2 0.6931471805599453

double dx_exp(double x);
double dx_log(double x);

/* 1 / (1 + dx_exp(-x)) for each logit, to the same bits, several at a time. */
void dx_logistics(dx_isa isa, const float *logits, size_t count, double *out);

#endif
