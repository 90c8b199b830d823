/* Gathering the rows of files in parallel, a round of blocks at a time, and then typing them. */
#ifndef DX_IO_GATHER_H
#define DX_IO_GATHER_H

#include "io/piece.h"

/* A dictionary of this size stays in the cache. */
#define DX_FEW_WORDS ((size_t)1 << 14)

/* A column whose type is not yet settled. As in dx_part, numbers and words lie side by side. */
typedef struct dx_draft {
    dx_plan plan;
    bool seen;  /* some file has it */
    bool timed; /* some of its numbers were read from times */
    bool failed;
    size_t rows, number_count, memory;
    dx_column numbers, codes;
    dx_memo memo; /* of the first `memoised` words */
    size_t memoised;
    dx_place *places; /* where each word first stands */
    size_t place_capacity;
    dx_arena arena;
    dx_strays strays; /* of every table made so far */
} dx_draft;

typedef struct dx_gather {
    dx_reading reading;
    dx_team *team;
    dx_planner newcomers; /* plans the columns that have no draft; without it they are not read */
    dx_words names;
    dx_draft *drafts; /* one for each name */
    size_t draft_capacity;
    size_t rows, memory;
    size_t memoised; /* by all drafts, before the last round */
    dx_arena arena;
    dx_dealer dealer;
    dx_piece *pieces;   /* one for each block of a round */
    dx_worker *workers; /* one for each seat */
} dx_gather;

/* Free it whether or not this succeeds. `schema` is NULL in training. */
dx_status dx_gather_start(dx_gather *gather, const dx_options *options, const dx_schema *schema,
                          dx_team *team, dx_error *error);
void dx_gather_free(dx_gather *gather);

/* Adds a draft, unless there is one of that name. */
dx_status dx_gather_add(dx_gather *gather, dx_span name, dx_plan plan, dx_error *error);

/* Reads the next few megabytes, and adds their counts to `facts`. */
dx_status dx_gather_round(dx_gather *gather, dx_feed *feed, dx_file_facts *facts, dx_error *error);

/* Settles the types of the first `width` drafts and moves their rows into a new table. A stray
 * word becomes missing and is counted in its draft, but in a possible label it makes a category.
 * The caller frees the table whether or not this succeeds. */
dx_status dx_gather_table(dx_gather *gather, size_t width, dx_table **table, dx_error *error);

/* Notes the lines that were skipped, if any were worth telling of. */
void dx_note_skipped(const dx_options *options, const char *file, dx_skipped skipped);

#endif
