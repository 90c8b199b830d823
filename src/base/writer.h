/* Buffered writing to a caller's sink. Failure is sticky, and dx_writer_finish reports it.
 *
 *     dx_writer out = {.sink = sink};
 */
#ifndef DX_BASE_WRITER_H
#define DX_BASE_WRITER_H

#include "base/error.h"

#include <string.h>

typedef struct dx_writer {
    dx_sink sink;
    bool failed;
    size_t used;
    char buffer[8192];
} dx_writer;

/* As {.sink = sink}, without clearing the buffer: for a writer that lives for one short line. */
static inline void dx_writer_start(dx_writer *out, dx_sink sink)
{
    out->sink = sink;
    out->failed = false;
    out->used = 0;
}

/* Empties the buffer into the sink. */
void dx_writer_flush(dx_writer *out);

/* dx_put_bytes, where the buffer may fill. */
void dx_put_spilling(dx_writer *out, const char *bytes, size_t size);

static inline void dx_put_bytes(dx_writer *out, const char *bytes, size_t size)
{
    if (size == 0 || size > sizeof out->buffer - out->used) {
        dx_put_spilling(out, bytes, size);
        return;
    }
    memcpy(out->buffer + out->used, bytes, size);
    out->used += size;
}

/* For writing in place: room for a few bytes, of which dx_put_until then keeps those before `end`.
 */
static inline char *dx_room(dx_writer *out, size_t size)
{
    if (size > sizeof out->buffer - out->used)
        dx_writer_flush(out);
    return out->buffer + out->used;
}

static inline void dx_put_until(dx_writer *out, const char *end)
{
    out->used = (size_t)(end - out->buffer);
}

static inline void dx_put(dx_writer *out, const char *text)
{
    dx_put_bytes(out, text, strlen(text));
}

/* Write fractions with "%s" and base/number.h: "%f" follows the caller's locale. */
void dx_putf(dx_writer *out, const char *format, ...) DX_PRINTF(2, 3);

/* The text that dx_putf would write, for the caller to free. NULL means that `out` has failed. */
char *dx_writer_format(dx_writer *out, const char *format, va_list arguments) DX_PRINTF(2, 0);

dx_status dx_writer_finish(dx_writer *out, dx_error *error);

#endif
