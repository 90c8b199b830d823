#include "report/export.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define WIDTH 100
#define LONGEST_LINE 256

static void put(dx_code *code, const char *bytes, size_t size)
{
    dx_put_bytes(&code->out, bytes, size);
    for (size_t i = 0; i < size; i++)
        code->column = bytes[i] == '\n' ? 0 : code->column + 1;
}

static void put_renamed(dx_code *code, const char *text)
{
    const char *done = text;
    for (const char *at = text; *at; at++) {
        bool lower = strncmp(at, "model_", 6) == 0;
        if (!lower && strncmp(at, "MODEL_", 6) != 0)
            continue;
        const char *prefix = lower ? code->prefix : code->capitals;
        put(code, done, (size_t)(at - done));
        put(code, prefix, strlen(prefix));
        done = at + strlen("model");
    }
    put(code, done, strlen(done));
}

void dx_code_put(dx_code *code, const char *format, ...)
{
    char text[LONGEST_LINE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    put_renamed(code, text);
}

static void new_line(dx_code *code)
{
    put(code, "\n", 1);
    for (size_t i = 0; i < code->depth; i++)
        put(code, "    ", 4);
}

static void make_room(dx_code *code, size_t size)
{
    if (code->column + size + 2 > WIDTH)
        new_line(code);
    else
        put(code, " ", 1);
}

void dx_code_item(dx_code *code, const char *format, ...)
{
    char text[LONGEST_LINE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    make_room(code, strlen(text));
    put_renamed(code, text);
    put(code, ",", 1);
}

/* An octal escape ends after three digits, where a hexadecimal one would swallow what follows.
 * '?' could start a trigraph. */
void dx_code_string(dx_code *code, const char *text)
{
    make_room(code, strlen(text) + 2);
    put(code, "\"", 1);
    for (; *text; text++) {
        unsigned char byte = (unsigned char)*text;
        if (byte < ' ' || byte > '~' || strchr("\"\\?", byte))
            dx_code_put(code, "\\%03o", byte);
        else
            put(code, text, 1);
    }
    put(code, "\",", 2);
}

void dx_code_open(dx_code *code, const char *field, const char *type)
{
    new_line(code);
    if (field)
        dx_code_put(code, ".%s = ", field);
    if (type)
        dx_code_put(code, "(%s const[])", type);
    put(code, "{", 1);
    code->depth++;
}

void dx_code_close(dx_code *code)
{
    code->depth--;
    put(code, " },", 3);
}

/* "%a" would follow the caller's locale. */
dx_constant dx_float_constant(float value)
{
    dx_constant constant;
    const char *sign = signbit(value) ? "-" : "";
    if (isnan(value) || isinf(value) || value == 0) {
        snprintf(constant.text, sizeof constant.text, "%s%s", isnan(value) ? "" : sign,
                 isnan(value) ? "MODEL_MISSING" : (value == 0 ? "0.0F" : "MODEL_INFINITY"));
        return constant;
    }
    int exponent = 0;
    float fraction = 2 * frexpf(fabsf(value), &exponent) - 1;
    snprintf(constant.text, sizeof constant.text, "%s0x1.%06xp%dF", sign,
             (unsigned)(fraction * 0x1p24F) & 0xffffffU, exponent - 1);
    return constant;
}
