/* Choosing the label column, and which of its labels are normal. */
#ifndef DX_TABLE_LABELLING_H
#define DX_TABLE_LABELLING_H

#include "table/table.h"

/* The lists that --normal and --anomaly give, or NULL. */
typedef struct dx_given_labels {
    const char *normal, *anomaly;
} dx_given_labels;

/* Gives DX_ROLE_LABEL to the feature that is evidently the label. `kept` marks the columns that
 * cannot be. A table of normal rows may end up with no label. */
dx_status dx_find_label(dx_table *table, const bool *kept, dx_given_labels given, dx_error *error);

/* Fills the table's labelling and classes from its label column, and notes the outcome. */
dx_status dx_label_rows(dx_table *table, dx_given_labels given, const dx_options *options,
                        dx_error *error);

/* Whether the name is one that marks the label. */
bool dx_is_label_name(const char *name);

/* Whether the name is one that a column of verdicts often has, such as "anomaly". */
bool dx_is_verdict_name(const char *name);

/* Whether a label, in canonical form, is a word such as "benign". */
bool dx_is_normal_word(const char *key);

/* Whether a categorical column holds "normal" or "benign", in any spelling. */
bool dx_holds_normal(const dx_column *column);

#endif
