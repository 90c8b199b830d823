#include "io/records.h"

#include <math.h>
#include <stdlib.h>

bool dx_records_start(dx_records *records, const dx_parser *parser, const char *const *carried,
                      size_t carried_count)
{
    *records = (dx_records){.carried_count = carried_count};
    if (!dx_taps_start(&records->taps, parser, carried, carried_count))
        return false;
    records->carried = dx_new(&records->taps.arena, dx_span, carried_count);
    return records->carried != NULL;
}

void dx_records_free(dx_records *records)
{
    dx_taps_free(&records->taps);
    free(records->values);
}

static void note_strays(const dx_records *records, const dx_tap *tap, size_t before)
{
    const dx_strays *strays = &tap->strays;
    if (before == 0 && strays->count > 0)
        dx_note(records->taps.parser->reading->options,
                "line %zu: '%s' in column '%s' is not a %s, and counted as missing",
                strays->place.line, strays->word, tap->name,
                tap->plan.want == DX_WANT_TIMES ? "time (see --time-format)" : "number");
}

bool dx_records_convert(dx_records *records)
{
    dx_taps *taps = &records->taps;
    size_t rows = taps->parser->row_count;
    size_t width = taps->feature_count;
    if (!dx_grow(&records->values, &records->value_capacity, rows * (width + 1), sizeof(float)))
        return false;
    dx_taps_follow(taps);
    float *column = records->values + rows * width;
    for (size_t feature = 0; feature < width; feature++) {
        const dx_tap *tap = &taps->each[feature];
        size_t strays = tap->strays.count;
        if (tap->name && !dx_tap_floats(taps, feature, column))
            return false;
        for (size_t row = 0; row < rows; row++)
            records->values[row * width + feature] = tap->name ? column[row] : NAN;
        note_strays(records, tap, strays);
    }
    dx_tap *time = &taps->each[width + DX_AT_TIME];
    size_t strays = time->strays.count;
    bool read = dx_tap_numbers(taps, time);
    note_strays(records, time, strays);
    return read;
}

static dx_span key_at(dx_records *records, size_t which, size_t row)
{
    const dx_taps *taps = &records->taps;
    const dx_tap *tap = &taps->each[taps->feature_count + which];
    return dx_convert_word(taps->parser, &tap->plan, dx_tap_text(taps, tap, row),
                           &records->spelled[which - DX_AT_ANTIGEN]);
}

dx_status dx_records_get(dx_records *records, size_t row, dx_live_record *record, dx_error *error)
{
    const dx_taps *taps = &records->taps;
    const dx_tap *carried = &taps->each[taps->feature_count + DX_AT_CARRIED];
    record->values = records->values + row * taps->feature_count;
    record->time = taps->numbers[row];
    record->antigen = key_at(records, DX_AT_ANTIGEN, row);
    record->peer = key_at(records, DX_AT_PEER, row);
    record->carried = records->carried;
    bool text = dx_is_text(record->antigen) && dx_is_text(record->peer);
    for (size_t i = 0; i < records->carried_count; i++) {
        records->carried[i] = dx_tap_text(taps, &carried[i], row);
        text &= dx_is_text(records->carried[i]);
    }
    return text ? DX_OK : dx_fail(error, DX_BAD_INPUT, "this line is not UTF-8 text");
}
