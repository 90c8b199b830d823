/* How scores rank the two classes: the ROC curve and its area, in bounded memory. A zeroed
 * dx_ranking is empty. */
#ifndef DX_METRICS_RANKING_H
#define DX_METRICS_RANKING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Exact up to this many distinct scores. Past it, neighbours merge as if they were tied. */
#define DX_MOST_LEVELS ((size_t)1 << 19)

typedef struct dx_level {
    double score;
    uint64_t rows[2]; /* normal, anomalous */
} dx_level;

typedef struct dx_ranking {
    dx_level *levels; /* in rising order, once settled */
    size_t count;
    uint64_t *pending; /* rows that are not yet in a level */
    size_t pending_count, pending_capacity;
} dx_ranking;

/* Both return false when memory runs out. Settle before reading the levels or the area. */
bool dx_ranking_add(dx_ranking *ranking, double score, bool anomaly);
bool dx_ranking_settle(dx_ranking *ranking);

/* The chance that an anomaly outscores a normal row, with a tie as a half. NaN with one class. */
double dx_ranking_auc(const dx_ranking *ranking);

void dx_ranking_free(dx_ranking *ranking);

#endif
