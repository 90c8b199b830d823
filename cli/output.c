/* Standard output, and the library's documents. */
#include "cli.h"

#include <stdlib.h>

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
