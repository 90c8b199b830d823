/* Blanks and letter case in ASCII, whatever the locale. */
#ifndef DX_BASE_ASCII_H
#define DX_BASE_ASCII_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For work on eight characters at once. */
#define EACH_BYTE(value) (0x0101010101010101U * (uint64_t)(value))

static inline char dx_lowered(char c) { return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c); }

/* Copies a text in lower case, perhaps onto itself, and returns whether that changed it. */
static inline bool dx_lower(char *to, const char *from, size_t size)
{
    bool changed = false;
    for (size_t i = 0; i < size; i++) {
        char lowered = dx_lowered(from[i]);
        changed |= lowered != from[i];
        to[i] = lowered;
    }
    return changed;
}

/* Narrows a text to what lies between its leading and its trailing spaces and tabs. */
static inline void dx_trim_blanks(const char **text, size_t *size)
{
    for (; *size > 0 && (**text == ' ' || **text == '\t'); --*size)
        ++*text;
    while (*size > 0 && ((*text)[*size - 1] == ' ' || (*text)[*size - 1] == '\t'))
        --*size;
}

#endif
