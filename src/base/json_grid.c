#include "base/ascii.h"
#include "base/json.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define LONGEST sizeof " -2147483648"

json_t *dx_json_grid(const float *values, size_t count, float steps)
{
    dx_arena arena = {0};
    char *text = dx_new(&arena, char, (count + 1) * LONGEST);
    size_t size = 0;
    for (size_t i = 0; text && i < count; i++)
        size += (size_t)sprintf(text + size, i ? " %d" : "%d", (int)(values[i] * steps));
    json_t *string = text ? json_stringn_nocheck(text, size) : NULL;
    dx_arena_free(&arena);
    return string;
}

/* The next eight bytes, the first in the lowest, with blanks beyond the end. */
static uint64_t next_bytes(const char *at, const char *end)
{
    uint64_t bytes = EACH_BYTE(' ');
    if (end - at >= 8)
        memcpy(&bytes, at, 8);
    else
        memcpy(&bytes, at, (size_t)(end - at));
    return bytes;
}

/* Signs and lengths are unpredictable, so no branch depends on them. */
bool dx_json_read_grid(const json_t *string, size_t count, float steps, float most, float *values)
{
    const char *text = json_string_value(string);
    size_t size = json_string_length(string);
    size_t at = 0;
    bool fine = text != NULL;
    for (size_t i = 0; i < count; i++) {
        if (!fine || at >= size)
            return false;
        size_t minus = text[at] == '-';
        uint64_t bytes = next_bytes(text + at + minus, text + size);
        uint64_t digits = bytes ^ EACH_BYTE('0');
        uint64_t others = ((digits + EACH_BYTE(0x76)) | digits) & EACH_BYTE(0x80);
        unsigned length = (unsigned)__builtin_ctzll(others | (uint64_t)1 << 63) / 8;
        digits <<= (64 - 8 * length) % 64;
        digits = (digits * (10 * 256 + 1)) >> 8 & 0x00ff00ff00ff00ffU;
        digits = (digits * (100 * 65536 + 1)) >> 16 & 0x0000ffff0000ffffU;
        int64_t whole = (int64_t)(digits * (10000 * 0x100000000U + 1) >> 32);
        values[i] = (float)(whole * (1 - 2 * (int64_t)minus)) / steps;
        fine = length > 0 && (bytes >> 8 * length & 0xff) == ' ' && fabsf(values[i]) <= most;
        at += minus + length + 1;
    }
    return fine && at == size + (count > 0);
}
