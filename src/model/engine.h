/* The engine: records go in one at a time, and verdicts come out in the same order. Everything that
 * scores ordered rows runs through it, so a file and a live stream get the same verdicts.
 *
 * After each push or flush, pull until there is nothing left. One thread at a time. */
#ifndef DX_MODEL_ENGINE_H
#define DX_MODEL_ENGINE_H

#include "base/error.h"

typedef struct dx_engine dx_engine;

/* Bytes with no terminator. An empty text may be NULL. */
typedef struct dx_engine_bytes {
    const char *bytes;
    size_t size;
} dx_engine_bytes;

/* The engine copies what it keeps. */
typedef struct dx_engine_record {
    const float *values;     /* as for dx_score_row */
    double time;             /* seconds since 1970, or NaN; it may step back */
    dx_engine_bytes antigen; /* records with none share one; ignored if the model has no antigens */
    dx_engine_bytes peer;
    dx_engine_bytes attachment; /* the caller's; it is saved, and comes back with the verdict */
} dx_engine_record;

/* The texts last until the next push or restore. */
typedef struct dx_engine_verdict {
    uint64_t record; /* counts from 0 */
    double time;     /* these three are as pushed */
    dx_engine_bytes antigen, attachment;
    double score;
    double logit;   /* the score is 1 / (1 + exp(-logit)); NaN for a method with no parts */
    double mcav;    /* the anomalous share of the antigen's last 32 or so verdicts */
    bool anomalous; /* score > dx_model_threshold */
    bool flushed;   /* dx_engine_flush cut its wait short */
} dx_engine_verdict;

/* Takes an ordered model, or one that scores each row by itself; it must outlive the engine.
 * Past `antigens` antigens (0 means 100,000), the one idle for longest presents its waiting records
 * and leaves. */
dx_status dx_engine_new(const dx_model *model, size_t antigens, dx_engine **engine,
                        dx_error *error);
void dx_engine_free(dx_engine *engine);

/* Allocates only when the waiting records hold more text than ever before, and over 256 bytes for
 * each that may wait or 2 MB in all. */
dx_status dx_engine_push(dx_engine *engine, const dx_engine_record *record, dx_error *error);

/* False when the oldest record, if there is one, still waits. */
bool dx_engine_pull(dx_engine *engine, dx_engine_verdict *verdict);

/* Presents every waiting record. The stream may go on afterwards. */
void dx_engine_flush(dx_engine *engine);

typedef struct dx_engine_counts {
    uint64_t pushed, pulled;
    uint64_t evicted; /* antigens that left to make room */
    size_t antigens;  /* held now */
    double clock;     /* seconds of stream time since the first record; never steps back */
} dx_engine_counts;

dx_engine_counts dx_engine_count(const dx_engine *engine);

/* ---- Parts --------------------------------------------------------------------------------- */

/* One addend of the logit. The strings last as long as the engine. */
typedef struct dx_engine_part {
    const char *name;   /* "duration", "flow: trend over 256 records", "neighbours" */
    const char *signal; /* "evidence", "danger", "history" or "neighbours" */
    size_t feature;     /* the first of the schema's features that it reads, or SIZE_MAX */
} dx_engine_part;

/* 0 for a method with no parts. */
size_t dx_engine_part_count(const dx_engine *engine);
dx_engine_part dx_engine_part_at(const dx_engine *engine, size_t index);

/* A part as a reason. `value` is what was pushed for its feature, if it has one. */
dx_reason dx_engine_reason(const dx_engine *engine, size_t index, double part, float value);

/* Both are about the verdict last pulled, and hold until the next push. The first fills in a value
 * for each part and returns the base, which with them adds up to the logit. The second gives the
 * values that were pushed. */
double dx_engine_explain(dx_engine *engine, double *parts);
const float *dx_engine_values(const dx_engine *engine);

/* ---- Checkpoints --------------------------------------------------------------------------- */

/* Writes all state, waiting records included, for this version and byte order. */
dx_status dx_engine_save(const dx_engine *engine, dx_sink sink, dx_error *error);

/* Makes a new engine go on exactly as the saved one would have. It refuses bytes that are damaged,
 * or from another model or cap, with DX_BAD_INPUT; free the engine then. */
dx_status dx_engine_restore(dx_engine *engine, const char *bytes, size_t size, dx_error *error);

#endif
