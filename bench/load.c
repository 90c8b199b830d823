/* Times the loader and the live reader on one file, for bench/load.py.
 *
 *     load FILE THREADS REPEATS
 *
 * Prints, as JSON, the best times in seconds, and the bytes that the table takes. */
#include "io/load.h"
#include "io/live.h"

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

/* Columns of ids and addresses are no model's features. */
static double time_live(const char *path, dx_table *table)
{
    static char bytes[1 << 16];
    dx_schema schema = {0};
    dx_live *live = NULL;
    dx_live_record record;
    dx_error error;
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].hint != DX_HINT_NONE)
            table->columns[i].role = DX_ROLE_LEFT_OUT;
    check(dx_schema_from_table(&schema, table, &error), &error);
    check(dx_live_new(&schema, NULL, 0, NULL, &live, &error), &error);
    FILE *file = fopen(path, "rb");
    double start = dx_seconds();
    for (size_t size = 0; file && (size = fread(bytes, 1, sizeof bytes, file)) > 0;) {
        check(dx_live_push(live, bytes, size, &error), &error);
        while (dx_live_next(live, &record, &error) != DX_LIVE_WAITING)
            ;
    }
    double seconds = dx_seconds() - start;
    if (file)
        (void)fclose(file);
    dx_live_free(live);
    dx_schema_free(&schema);
    return seconds;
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
    dx_file_facts facts;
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
        check(dx_table_load(&path, 1, options, team, &table, &facts, &error), &error);
        dx_team_finish(team);
        best = fmin(best, dx_seconds() - start);
    } while (--repeats > 0);
    size_t memory = bytes_in_use() - before;
    printf("{\"rows\": %zu, \"seconds\": %g, \"bytes\": %zu, \"live_seconds\": %g}\n", table->rows,
           best, memory, facts.compression ? 0 : time_live(path, table));
    dx_table_free(table);
    dx_options_free(options);
    return 0;
}
