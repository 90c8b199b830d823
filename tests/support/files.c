#include "files.h"

#include "base/number.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

scratch_file file_with(const char *text)
{
    scratch_file file = {memfd_create("table", 0)};
    require(write(file.descriptor, text, strlen(text)) == (ssize_t)strlen(text), "cannot write");
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.descriptor);
    return file;
}

void close_file(scratch_file file) { close(file.descriptor); }

dx_status load_text(const char *text, const char *settings, dx_table **table, dx_error *error)
{
    scratch_file file = file_with(text);
    dx_options *options = options_from(settings);
    dx_team *team = NULL;
    dx_status status = dx_team_start(options, &team, error);
    if (status == DX_OK)
        status = dx_table_load(&(const char *){file.path}, 1, options, team, table, NULL, error);
    dx_team_finish(team);
    dx_options_free(options);
    close_file(file);
    return status;
}

static void put_cell(dx_writer *out, const dx_column *column, size_t row)
{
    double value = 0;
    dx_column_doubles(column, row, 1, &value);
    if (column->kind == DX_CATEGORY)
        dx_put(out, value < 0 ? "?" : dx_word(&column->words, (size_t)value));
    else if (isnan(value))
        dx_put(out, "?");
    else if (column->kind == DX_NUMBER && fabs(value) < 0x1p24)
        dx_put(out, dx_exact_float((float)value).text);
    else
        dx_put(out, dx_exact_double(value).text);
}

char *table_as_text(const dx_table *table)
{
    collected text = {0};
    dx_writer out = {.sink = collect(&text)};
    for (size_t line = 0; line <= table->rows; line++)
        for (size_t i = 0; i < table->column_count; i++) {
            const dx_column *column = &table->columns[i];
            if (line == 0)
                dx_putf(&out, "%s:%c", column->name, "nct"[column->kind]);
            else
                put_cell(&out, column, line - 1);
            dx_put(&out, i + 1 < table->column_count ? "|" : "\n");
        }
    dx_writer_finish(&out, NULL);
    return text.bytes;
}
