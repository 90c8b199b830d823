/* Buffered writing to a caller's sink. Failure is sticky, and dx_writer_finish reports it.
 *
 *     dx_writer out = {.sink = sink};
 */
#ifndef DX_BASE_WRITER_H
#define DX_BASE_WRITER_H

#include "base/error.h"

typedef struct dx_writer {
    dx_sink sink;
    bool failed;
    size_t used;
    char buffer[8192];
} dx_writer;

void dx_put_bytes(dx_writer *out, const char *bytes, size_t size);
void dx_put(dx_writer *out, const char *text);

/* Write fractions with "%s" and base/number.h: "%f" follows the caller's locale. */
void dx_putf(dx_writer *out, const char *format, ...) DX_PRINTF(2, 3);

dx_status dx_writer_finish(dx_writer *out, dx_error *error);

#endif
