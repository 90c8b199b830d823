/* Standard output, and the library's documents. */
#include "cli.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool write_to_file(void *file, const char *bytes, size_t size)
{
    cli_clear_progress();
    return fwrite_unlocked(bytes, 1, size, file) == size;
}

dx_sink cli_stdout(void) { return (dx_sink){write_to_file, stdout}; }

dx_status cli_capture(dx_producer produce, const void *user, json_t **document, dx_error *error)
{
    char *bytes = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&bytes, &size);
    if (!memory)
        return cli_fail(error, DX_NO_MEMORY, "out of memory");
    dx_status status = produce(user, (dx_sink){write_to_file, memory}, error);
    fclose(memory);
    if (status == DX_OK && !(*document = json_loadb(bytes, size, 0, NULL)))
        status = cli_fail(error, DX_NO_MEMORY, "out of memory");
    free(bytes);
    return status;
}

static bool looks_like_formula(const char *text)
{
    if (!*text || !strchr("=+-@\t\r", *text))
        return false;
    char *end = NULL;
    (void)strtod(text, &end);
    return *end != '\0' || text[strspn(text, "+-.0123456789eE")] != '\0';
}

char *cli_csv_field(const char *text)
{
    char *field = malloc(2 * strlen(text) + sizeof "\"'\"");
    if (!field)
        return NULL;
    bool quoted = strpbrk(text, ",\"\r\n") != NULL;
    char *out = field;
    if (quoted)
        *out++ = '"';
    if (looks_like_formula(text))
        *out++ = '\'';
    for (; *text; text++) {
        if (*text == '"')
            *out++ = '"';
        *out++ = *text;
    }
    if (quoted)
        *out++ = '"';
    *out = '\0';
    if (isatty(STDOUT_FILENO))
        cli_disarm(field);
    return field;
}
