/* Spreading a study's runs over shards. Every shard has planned the same study; only the first has
 * the journal, and only it ends with all the results. */
#ifndef DX_STUDY_SPREAD_H
#define DX_STUDY_SPREAD_H

#include "study/study.h"

/* What a shard does with runs. */
typedef struct dx_performer {
    /* Performs some here. One that fails leaves its entry a problem. */
    dx_status (*perform)(void *user, const size_t *runs, size_t count, dx_error *error);
    /* Hears of one that another shard performed: it is done, or else `problem` may say why not. */
    void (*hear)(void *user, size_t run, const char *problem);
    void *user;
    size_t threads;
} dx_performer;

/* Completes the runs that are pending on the first shard. */
dx_status dx_study_spread(dx_study *study, const size_t *pending, size_t count, dx_link *link,
                          dx_performer performer, dx_error *error);

#endif
