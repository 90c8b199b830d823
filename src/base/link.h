/* One library call's exchanges with the other shards, all through the caller's dx_shards.
 *
 * Every exchange starts with a round in which each shard says whether it has failed. A shard that
 * fails therefore only has to unwind and call dx_link_agree: that meets the others in whichever
 * exchange they have reached, and they all fail with its message. */
#ifndef DX_BASE_LINK_H
#define DX_BASE_LINK_H

#include "base/json.h"
#include "base/options.h"

typedef struct dx_link {
    dx_shards shards;
    size_t received; /* bytes, its own included */
    bool broken;     /* every shard knows of a failure, so nothing more is sent */
} dx_link;

/* Without shards in the options, this is shard 0 of 1. */
dx_link dx_link_of(const dx_options *options);

typedef struct dx_parcel {
    const void *bytes;
    size_t size;
} dx_parcel;

typedef enum dx_audience { DX_TO_FIRST, DX_TO_ALL } dx_audience;

/* Gives the audience a parcel from each shard, in `arena`. */
dx_status dx_link_gather(dx_link *link, dx_parcel mine, dx_audience to, dx_arena *arena,
                         dx_parcel **all, dx_error *error);

/* The same for a JSON object or array, whose reference it takes; NULL is a lack of memory. `*all`
 * is an array, empty outside the audience, to release whether or not this succeeds. */
dx_status dx_link_gather_json(dx_link *link, json_t *mine, dx_audience to, json_t **all,
                              dx_error *error);

/* Replaces each value with its sum over the shards, which has the same bits on all of them. */
dx_status dx_link_sum(dx_link *link, double *values, size_t count, dx_error *error);

/* Ends a call's exchanges, and fails if any shard's `status` is a failure. */
dx_status dx_link_agree(dx_link *link, dx_status status, dx_error *error);

#endif
