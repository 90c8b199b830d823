/* Blanks and letter case in ASCII, whatever the locale. */
#ifndef DX_BASE_ASCII_H
#define DX_BASE_ASCII_H

#include <stddef.h>

static inline char dx_lowered(char c) { return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c); }

/* Narrows a text to what lies between its leading and its trailing spaces and tabs. */
static inline void dx_trim_blanks(const char **text, size_t *size)
{
    for (; *size > 0 && (**text == ' ' || **text == '\t'); --*size)
        ++*text;
    while (*size > 0 && ((*text)[*size - 1] == ' ' || (*text)[*size - 1] == '\t'))
        --*size;
}

#endif
