/* The few rows that a random sample must not miss: those with the least and the greatest number of
 * a column, and the first with each word of a column that has few. They show a rare label, a
 * stray word, or that a column is not constant. */
#ifndef DX_SHARDS_WITNESSES_H
#define DX_SHARDS_WITNESSES_H

#include "shards/shard.h"

/* Marks this shard's witnesses. Where several shards could show one thing, only the first does. */
dx_status dx_mark_witnesses(dx_shard *shard, bool *marks, dx_error *error);

#endif
