/* exp and log that give the same bits on every processor, which libm does not promise. Whatever
 * reaches a model uses these. Both are within a few units in the last place. */
#ifndef DX_BASE_MATHS_H
#define DX_BASE_MATHS_H

#define DX_LN2 0.6931471805599453

double dx_exp(double x);
double dx_log(double x);

#endif
