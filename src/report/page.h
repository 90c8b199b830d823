/* The frame of an HTML report: one file that runs no script and loads nothing. Text arguments are
 * escaped; tags and classes are the caller's own constants. */
#ifndef DX_REPORT_PAGE_H
#define DX_REPORT_PAGE_H

#include "report/escape.h"

void dx_page_begin(dx_writer *out, const char *title);
void dx_page_end(dx_writer *out);

/* Writes <tag class="kind">, the formatted text and the closing tag. `kind` may be NULL. */
void dx_put_element(dx_writer *out, const char *tag, const char *kind, const char *format, ...)
    DX_PRINTF(4, 5);

/* A row of headline figures. */
typedef struct dx_headline {
    const char *value, *caption;
} dx_headline;
void dx_put_headlines(dx_writer *out, const dx_headline *headlines, size_t count);

#endif
