/* Numbers to and from text, whatever the locale. */
#ifndef DX_BASE_NUMBER_H
#define DX_BASE_NUMBER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* True if all of `text` is one decimal number, "inf" or "nan". Exactly rounded. */
bool dx_parse_double(const char *text, size_t size, double *value);

typedef struct dx_digits {
    char text[40];
} dx_digits;

/* Writes up to 20 digits, or `least_digits` with zeros in front, and returns their end. */
char *dx_write_whole(char *out, uint64_t value, size_t least_digits);

/* As "%.*g" and "%.*f" in the C locale, and several times as fast. */
dx_digits dx_significant(double value, int digits);
dx_digits dx_fixed(double value, int decimals);

/* As "%.15g", but with no exponent from 1e-8 to 1, and faster still. It may use all the room of a
 * dx_digits, and returns the end of the number. */
char *dx_write_score(char *out, double score);

/* A short spelling that reads back as the same value. */
dx_digits dx_exact_double(double value);
dx_digits dx_exact_float(float value);

#ifdef __cplusplus
}
#endif
#endif
