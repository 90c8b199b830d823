#include "base/phrase.h"

const char *dx_phrase(dx_arena *arena, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    dx_format_message(text, sizeof text, format, arguments);
    va_end(arguments);
    const char *kept = dx_arena_text(arena, text);
    return kept ? kept : "";
}
