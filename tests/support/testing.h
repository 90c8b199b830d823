/* cmocka, and the few helpers that most tests want. */
#ifndef TESTS_TESTING_H
#define TESTS_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "dendrix.h"

/* cmocka leaves a failed test by longjmp; the abort tells the static analyser so. */
#define require(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg(__VA_ARGS__);                                                                 \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

/* Both need a dx_error named `error` in scope. */
#define assert_ok(call) require((call) == DX_OK, "%s", error.message)
#define assert_fails(call, status, words)                                                          \
    require((call) == (status) && strstr(error.message, words), "got: %s", error.message)

#define assert_near(actual, expected, tolerance)                                                   \
    require(fabs((double)(actual) - (double)(expected)) <= (tolerance), "%.17g is not %.17g",      \
            (double)(actual), (double)(expected))

/* Options from "name=value name=value flag". */
dx_options *options_from(const char *settings);

/* Collects what is written to a sink; the caller frees `bytes`, which end in a NUL. */
typedef struct collected {
    char *bytes;
    size_t size, capacity;
} collected;
dx_sink collect(collected *into);

#endif
