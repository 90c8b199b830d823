/* Finding the label column when the user names none. docs/columns.md states the rules. */
#ifndef DX_TABLE_LABEL_COLUMN_H
#define DX_TABLE_LABEL_COLUMN_H

#include "table/labelling.h"

/* Gives DX_ROLE_LABEL to the feature that is evidently the label. `kept` marks the columns that
 * cannot be. A table of normal rows may end up with no label. */
dx_status dx_find_label(dx_table *table, const bool *kept, dx_given_labels given, dx_error *error);

/* Asks the user to choose. */
dx_status dx_fail_between_labels(const dx_column *one, const dx_column *other, dx_error *error);

/* Whether the name is one that a column of verdicts often has, such as "anomaly". */
bool dx_is_verdict_name(const char *name);

/* Whether a categorical column holds "normal" or "benign", in any spelling. */
bool dx_holds_normal(const dx_column *column);

#endif
