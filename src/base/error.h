/* Filling a dx_error, and passing a failure up. */
#ifndef DX_BASE_ERROR_H
#define DX_BASE_ERROR_H

#include "dendrix.h"

#include <stdarg.h>

#define DX_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define DX_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Returns from the calling function unless `call` gives DX_OK. */
#define DX_TRY(call)                                                                               \
    do {                                                                                           \
        dx_status tried_ = (call);                                                                 \
        if (tried_ != DX_OK)                                                                       \
            return tried_;                                                                         \
    } while (0)

/* Fills `error` and yields `status`. A macro, so that analysers see that a failure is not DX_OK. */
#define dx_fail(error, status, ...) (dx_error_fill(error, status, __VA_ARGS__), (dx_status)(status))
#define dx_no_memory(error) dx_fail(error, DX_NO_MEMORY, "out of memory")

void dx_error_fill(dx_error *error, dx_status status, const char *format, ...) DX_PRINTF(3, 4);

/* Puts "context: " before the message. */
void dx_error_prefix(dx_error *error, const char *format, ...) DX_PRINTF(2, 3);

/* Fails with DX_IO_ERROR and "cannot VERB PATH: " followed by the meaning of errno. */
#define dx_fail_system(error, verb, path)                                                          \
    (dx_error_fill_system(error, verb, path), (dx_status)DX_IO_ERROR)
void dx_error_fill_system(dx_error *error, const char *verb, const char *path);

/* vsnprintf whose result is safe on a terminal: valid UTF-8 with no control characters. */
void dx_format_message(char *out, size_t size, const char *format, va_list arguments)
    DX_PRINTF(3, 0);

#endif
