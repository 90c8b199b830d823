/* Writing users' text so that it stays text. In every format, control characters and bytes that
 * are not UTF-8 become '?'. */
#ifndef DX_REPORT_ESCAPE_H
#define DX_REPORT_ESCAPE_H

#include "base/writer.h"

void dx_put_plain(dx_writer *out, const char *text);

/* Safe between tags and inside a quoted attribute. */
void dx_put_html(dx_writer *out, const char *text);

void dx_put_latex(dx_writer *out, const char *text);

/* One field. Text that a spreadsheet would run as a formula gets a leading apostrophe. */
void dx_put_csv(dx_writer *out, const char *text);

#endif
