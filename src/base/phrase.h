#ifndef DX_BASE_PHRASE_H
#define DX_BASE_PHRASE_H

#include "base/arena.h"
#include "base/error.h"

/* Formats up to 2,047 bytes into `arena`, as valid UTF-8 with no control characters. Gives "" if
 * the arena fails. */
const char *dx_phrase(dx_arena *arena, const char *format, ...) DX_PRINTF(2, 3);

#endif
