/* Text as a file, and a table as text, for the tests of reading. */
#ifndef TESTS_FILES_H
#define TESTS_FILES_H

#include "io/load.h"
#include "testing.h"

/* A file that lives in memory until it is closed. */
typedef struct scratch_file {
    int descriptor;
    char path[32];
} scratch_file;

scratch_file file_with(const char *text);
void close_file(scratch_file file);

/* dx_table_load of this text, with options as for options_from. */
dx_status load_text(const char *text, const char *settings, dx_table **table, dx_error *error);

/* "name:kind|name:kind\nvalue|value\n...", with kinds n, c and t, and "?" for missing. The caller
 * frees it. */
char *table_as_text(const dx_table *table);

#endif
