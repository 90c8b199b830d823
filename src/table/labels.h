/* Which values of the label column are normal and which are anomalies. */
#ifndef DX_TABLE_LABELS_H
#define DX_TABLE_LABELS_H

#include "table/column.h"

/* A row's class, in one byte. */
enum { DX_NORMAL, DX_ANOMALY, DX_UNLABELLED };

/* Words are in canonical form, so that 1 and 1.0, or Normal and normal, are one label. */
typedef struct dx_labelling {
    dx_words normal, anomaly;
    bool others_normal;   /* the class of a label that is in neither list */
    const char *names[2]; /* what verdicts call DX_NORMAL and DX_ANOMALY */
} dx_labelling;

/* The rows of a label column, by class and by distinct label. */
typedef struct dx_classified {
    uint8_t *classes;
    int32_t *label_codes; /* into `labels`, or negative for a row with no label */
    dx_words labels;      /* the first spelling of each distinct label */
} dx_classified;

/* Fills `out`, with its arrays in `arena`. The caller frees `out->labels`, also after a failure. */
dx_status dx_classify(const dx_labelling *labelling, const dx_column *column, size_t rows,
                      dx_arena *arena, dx_classified *out, dx_error *error);

#endif
