/* A model has thousands of numbers, on each of which jansson's parser spends over 100 ns.
 * So the plain JSON that dx_json_write gives is read here, and jansson is left whatever else there
 * is: escapes, faults, and their messages. */
#include "base/json.h"
#include "base/number.h"
#include "base/utf8.h"

#include <math.h>
#include <string.h>

#define DEEPEST 32
#define LONGEST_INTEGER 18

/* A NUL follows the text, and stops every loop. */
typedef struct reader {
    const char *at, *end;
} reader;

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static char peek(reader *in)
{
    const char *at = in->at;
    while (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')
        at++;
    in->at = at;
    return *at;
}

static bool take(reader *in, char wanted)
{
    bool found = *in->at == wanted || peek(in) == wanted;
    in->at += found;
    return found;
}

static const char *after_digits(const char *at)
{
    while (is_digit(*at))
        at++;
    return at;
}

static json_t *read_number(reader *in)
{
    const char *start = in->at;
    const char *digits = start + (*start == '-');
    const char *at = digits;
    uint64_t whole = 0;
    for (; is_digit(*at); at++)
        whole = 10 * whole + (uint64_t)(*at - '0');
    if (at == digits || at - digits > LONGEST_INTEGER || (*digits == '0' && at - digits > 1))
        return NULL;
    in->at = at;
    if (*at == '.' && is_digit(at[1]))
        in->at = after_digits(at + 1);
    if (*in->at == 'e')
        in->at = after_digits(in->at + 1 + (in->at[1] == '-' || in->at[1] == '+'));
    if (in->at == at)
        return json_integer(digits > start ? -(json_int_t)whole : (json_int_t)whole);
    double value = NAN; /* json_real refuses what is not finite */
    return dx_parse_double(start, (size_t)(in->at - start), &value) ? json_real(value) : NULL;
}

/* Gives the text within the quotes, or NULL. */
static const char *read_text(reader *in, size_t *size)
{
    const char *closing = take(in, '"') ? strchr(in->at, '"') : NULL;
    if (!closing)
        return NULL;
    const char *text = in->at;
    unsigned char escaped = 0;
    unsigned char bits = 0;
    for (const char *at = text; at < closing; at++) {
        escaped |= (unsigned char)(((unsigned char)*at < ' ') | (*at == '\\'));
        bits |= (unsigned char)*at;
    }
    *size = (size_t)(closing - text);
    in->at = closing + 1;
    return !escaped && (bits < 0x80 || dx_utf8_valid(text, *size)) ? text : NULL;
}

static json_t *read_word(reader *in, const char *word, json_t *value)
{
    if (strncmp(in->at, word, strlen(word)) != 0)
        return NULL;
    in->at += strlen(word);
    return value;
}

static json_t *read_value(reader *in, int depth);

static bool read_item(reader *in, json_t *array, int depth)
{
    return json_array_append_new(array, read_value(in, depth)) == 0;
}

static bool read_member(reader *in, json_t *object, int depth)
{
    size_t size = 0;
    const char *key = read_text(in, &size);
    return key && take(in, ':') &&
           json_object_setn_new_nocheck(object, key, size, read_value(in, depth)) == 0;
}

static json_t *read_container(reader *in, char closing, int depth)
{
    json_t *made = closing == ']' ? json_array() : json_object();
    in->at++;
    if (!made || take(in, closing))
        return made;
    bool fine = depth <= DEEPEST;
    do
        fine = fine && (closing == ']' ? read_item(in, made, depth) : read_member(in, made, depth));
    while (fine && take(in, ','));
    if (fine && take(in, closing))
        return made;
    json_decref(made);
    return NULL;
}

static json_t *read_value(reader *in, int depth)
{
    size_t size = 0;
    char first = peek(in);
    if (first == '-' || is_digit(first))
        return read_number(in);
    if (first == '[' || first == '{')
        return read_container(in, first == '[' ? ']' : '}', depth + 1);
    if (first != '"')
        return first == 't'   ? read_word(in, "true", json_true())
               : first == 'f' ? read_word(in, "false", json_false())
                              : read_word(in, "null", json_null());
    const char *text = read_text(in, &size);
    return text ? json_stringn_nocheck(text, size) : NULL;
}

json_t *dx_json_parse(const char *text, size_t size, json_error_t *fault)
{
    reader in = {text, text + size};
    json_t *document = peek(&in) == '{' ? read_value(&in, 0) : NULL;
    if (document && peek(&in) == '\0' && in.at == in.end)
        return document;
    json_decref(document);
    return json_loadb(text, size, 0, fault);
}
