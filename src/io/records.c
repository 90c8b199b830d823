#include "io/records.h"

#include "table/names.h"

#include <math.h>
#include <stdlib.h>

static size_t tap_count(const dx_records *records)
{
    return records->feature_count + DX_AT_CARRIED + records->carried_count;
}

bool dx_records_start(dx_records *records, const dx_parser *parser, const char *const *carried,
                      size_t carried_count)
{
    const dx_schema *schema = parser->reading->schema;
    *records = (dx_records){parser, schema->feature_count, carried_count};
    dx_tap *tap = records->taps = dx_new(&records->arena, dx_tap, tap_count(records));
    records->carried = dx_new(&records->arena, dx_span, carried_count);
    if (records->arena.failed)
        return false;
    for (size_t i = 0; i < schema->feature_count; i++) {
        const dx_feature *feature = &schema->features[i];
        *tap++ = (dx_tap){feature->needed ? feature->name : NULL, dx_feature_plan(feature)};
    }
    for (dx_role role = DX_ROLE_TIME; role <= DX_ROLE_PEER; role++)
        *tap++ = (dx_tap){schema->columns[role], dx_role_plan(role)};
    for (size_t i = 0; i < carried_count; i++)
        *tap++ = (dx_tap){dx_arena_text(&records->arena, carried[i])};
    while (tap-- > records->taps) {
        tap->column = DX_NO_WORD;
        if (tap->name && dx_words_add(&records->names, tap->name, strlen(tap->name)) == DX_NO_WORD)
            return false;
    }
    return !records->arena.failed;
}

void dx_records_free(dx_records *records)
{
    dx_words_free(&records->names);
    free(records->values);
    free(records->numbers);
    dx_arena_free(&records->arena);
}

void dx_records_bind(dx_records *records)
{
    const dx_words *names = &records->parser->layout.names;
    for (size_t i = 0; i < tap_count(records); i++) {
        dx_tap *tap = &records->taps[i];
        dx_item name = {tap->name, tap->name ? strlen(tap->name) : 0};
        tap->column = tap->name ? dx_words_find(names, name.text, name.size) : DX_NO_WORD;
        bool carried = i >= records->feature_count + DX_AT_CARRIED;
        if (carried && tap->column == DX_NO_WORD && dx_item_position(name) <= names->count)
            tap->column = (int32_t)dx_item_position(name) - 1;
    }
}

static dx_span text_at(const dx_records *records, const dx_tap *tap, size_t row)
{
    const dx_parser *parser = records->parser;
    if (tap->column == DX_NO_WORD)
        return dx_span_of(tap->name && parser->layout.format->sparse ? "0" : "");
    dx_fields fields = dx_parser_column(parser, (size_t)tap->column);
    return dx_field_text(parser, (size_t)tap->column, &tap->plan, fields.first[row * fields.step]);
}

static void read_numbers(dx_records *records, dx_tap *tap)
{
    const dx_parser *parser = records->parser;
    double *numbers = records->numbers;
    bool bound = tap->column != DX_NO_WORD;
    if (bound && dx_convert_plain(parser, (size_t)tap->column, &tap->plan, numbers) == 0)
        return;
    for (size_t row = 0; row < parser->row_count; row++) {
        if (bound && !isnan(numbers[row]))
            continue;
        dx_span text = text_at(records, tap, row);
        if (dx_convert_number(parser, &tap->plan, text, &numbers[row]) || dx_is_placeholder(text))
            continue;
        records->strays++;
        if (!tap->noted)
            dx_note(parser->reading->options,
                    "line %zu: '%.*s' in column '%s' is not a %s, and counted as missing",
                    parser->rows[row].line, DX_QUOTED(text), tap->name,
                    tap->plan.want == DX_WANT_TIMES ? "time (see --time-format)" : "number");
        tap->noted = true;
    }
}

static float category_at(const dx_records *records, size_t feature, size_t row)
{
    const dx_tap *tap = &records->taps[feature];
    const dx_reading *reading = records->parser->reading;
    dx_span text = text_at(records, tap, row);
    if (text.size == 0)
        return NAN;
    int32_t code = dx_words_find(tap->plan.known, text.text, text.size);
    if (code != DX_NO_WORD && reading->missing.count == 0)
        return (float)code;
    dx_digits digits;
    text = dx_convert_word(records->parser, &tap->plan, text, &digits);
    return text.size ? dx_feature_code(&reading->schema->features[feature], text.text, text.size)
                     : NAN;
}

bool dx_records_convert(dx_records *records)
{
    size_t rows = records->parser->row_count;
    size_t width = records->feature_count;
    if (!dx_grow(&records->values, &records->value_capacity, rows * width + 1, sizeof(float)) ||
        !dx_grow(&records->numbers, &records->number_capacity, rows, sizeof(double)))
        return false;
    for (size_t feature = 0; feature < width; feature++) {
        dx_tap *tap = &records->taps[feature];
        float *values = records->values + feature;
        if (!tap->name) {
            for (size_t row = 0; row < rows; row++)
                values[row * width] = NAN;
        } else if (tap->plan.want == DX_WANT_WORDS) {
            for (size_t row = 0; row < rows; row++)
                values[row * width] = category_at(records, feature, row);
        } else {
            read_numbers(records, tap);
            for (size_t row = 0; row < rows; row++)
                values[row * width] = (float)records->numbers[row] + 0.0F; /* -0 becomes 0 */
        }
    }
    read_numbers(records, &records->taps[width + DX_AT_TIME]);
    return true;
}

static dx_span key_at(dx_records *records, size_t which, size_t row)
{
    const dx_tap *tap = &records->taps[records->feature_count + which];
    return dx_convert_word(records->parser, &tap->plan, text_at(records, tap, row),
                           &records->spelled[which - DX_AT_ANTIGEN]);
}

dx_status dx_records_get(dx_records *records, size_t row, dx_live_record *record, dx_error *error)
{
    const dx_tap *carried = &records->taps[records->feature_count + DX_AT_CARRIED];
    record->values = records->values + row * records->feature_count;
    record->time = records->numbers[row];
    record->antigen = key_at(records, DX_AT_ANTIGEN, row);
    record->peer = key_at(records, DX_AT_PEER, row);
    record->carried = records->carried;
    bool text = dx_is_text(record->antigen) && dx_is_text(record->peer);
    for (size_t i = 0; i < records->carried_count; i++) {
        records->carried[i] = text_at(records, &carried[i], row);
        text &= dx_is_text(records->carried[i]);
    }
    return text ? DX_OK : dx_fail(error, DX_BAD_INPUT, "this line is not UTF-8 text");
}
