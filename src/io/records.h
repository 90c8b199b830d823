/* Turning a grid into the records of a live reader. */
#ifndef DX_IO_RECORDS_H
#define DX_IO_RECORDS_H

#include "io/binding.h"
#include "io/live.h"

/* The schema's features come first, then these, then the carried columns. */
enum { DX_AT_TIME, DX_AT_ANTIGEN, DX_AT_PEER, DX_AT_CARRIED };

typedef struct dx_tap {
    const char *name; /* NULL if it is not read */
    dx_plan plan;
    int32_t column; /* in the layout, or DX_NO_WORD */
    bool noted;
} dx_tap;

typedef struct dx_records {
    const dx_parser *parser;
    size_t feature_count, carried_count;
    dx_tap *taps;
    dx_words names; /* of the taps */
    float *values;  /* by row */
    double *numbers;
    size_t value_capacity, number_capacity;
    dx_span *carried;
    dx_digits spelled[2];
    uint64_t strays;
    dx_arena arena;
} dx_records;

/* The bool functions give false when memory runs out. Free the records even so. */
bool dx_records_start(dx_records *records, const dx_parser *parser, const char *const *carried,
                      size_t carried_count);
void dx_records_free(dx_records *records);

/* Finds the columns in the parser's layout. */
void dx_records_bind(dx_records *records);

/* Converts the parser's grid. */
bool dx_records_convert(dx_records *records);

/* Fills all but the line and the offset. It fails if the row's text is not UTF-8. */
dx_status dx_records_get(dx_records *records, size_t row, dx_live_record *record, dx_error *error);

#endif
