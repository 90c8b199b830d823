#include "base/writer.h"

#include "base/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void dx_writer_flush(dx_writer *out)
{
    if (!out->failed && out->used > 0)
        out->failed = !out->sink.write(out->sink.user, out->buffer, out->used);
    out->used = 0;
}

void dx_put_spilling(dx_writer *out, const char *bytes, size_t size)
{
    while (size > 0) {
        if (out->used == sizeof out->buffer)
            dx_writer_flush(out);
        size_t part = dx_min(size, sizeof out->buffer - out->used);
        memcpy(out->buffer + out->used, bytes, part);
        out->used += part;
        bytes += part;
        size -= part;
    }
}

char *dx_writer_format(dx_writer *out, const char *format, va_list arguments)
{
    char *text = NULL;
    if (vasprintf(&text, format, arguments) >= 0)
        return text;
    out->failed = true;
    return NULL;
}

void dx_putf(dx_writer *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = dx_writer_format(out, format, arguments);
    va_end(arguments);
    if (text)
        dx_put(out, text);
    free(text);
}

dx_status dx_writer_finish(dx_writer *out, dx_error *error)
{
    dx_writer_flush(out);
    return out->failed ? dx_fail(error, DX_IO_ERROR, "cannot write the output") : DX_OK;
}
