/* Times the loader on one file, for bench/load.py.
 *
 *     load FILE THREADS REPEATS
 *
 * Prints, as JSON, the best time in seconds, and the bytes that the table takes. */
#include "io/load.h"

#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void check(dx_status status, const dx_error *error)
{
    if (status != DX_OK) {
        (void)fprintf(stderr, "%s\n", error->message);
        exit(1);
    }
}

static size_t bytes_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

int main(int count, char **arguments)
{
    if (count != 4) {
        (void)fputs("usage: load FILE THREADS REPEATS\n", stderr);
        return 2;
    }
    const char *path = arguments[1];
    dx_options *options = dx_options_new();
    dx_table *table = NULL;
    dx_error error;
    double best = INFINITY;
    size_t before = bytes_in_use();
    check(dx_options_set(options, "threads", arguments[2], &error), &error);
    long repeats = strtol(arguments[3], NULL, 10);
    do {
        dx_team *team = NULL;
        dx_table_free(table);
        double start = dx_seconds();
        check(dx_team_start(options, &team, &error), &error);
        check(dx_table_load(&path, 1, options, team, &table, NULL, &error), &error);
        dx_team_finish(team);
        best = fmin(best, dx_seconds() - start);
    } while (--repeats > 0);
    size_t memory = bytes_in_use() - before;
    printf("{\"rows\": %zu, \"seconds\": %g, \"bytes\": %zu}\n", table->rows, best, memory);
    dx_table_free(table);
    dx_options_free(options);
    return 0;
}
