#include "shards/witnesses.h"

#include "base/hash.h"
#include "base/random.h"

#include <math.h>

#define BLOCK ((size_t)2048)
#define FEW_WORDS ((size_t)256)

typedef struct witness {
    uint64_t shows; /* a hash of the column and of what is shown in it */
    double merit;
    size_t row;
} witness;

typedef struct search {
    const dx_shard *shard;
    witness *found;
    size_t *starts; /* of each column's witnesses: the least, the greatest, and then its words */
} search;

static size_t words_to_show(const dx_draft *draft)
{
    return draft->codes.words.count <= FEW_WORDS ? draft->codes.words.count : 0;
}

static void find_extremes(const dx_draft *draft, witness extremes[2])
{
    double values[BLOCK];
    for (size_t first = 0; draft->number_count > 0 && first < draft->rows; first += BLOCK) {
        size_t count = dx_min(BLOCK, draft->rows - first);
        dx_column_doubles(&draft->numbers, first, count, values);
        for (size_t i = 0; i < count; i++) {
            if (-values[i] > extremes[0].merit)
                extremes[0] = (witness){extremes[0].shows, -values[i], first + i};
            if (values[i] > extremes[1].merit)
                extremes[1] = (witness){extremes[1].shows, values[i], first + i};
        }
    }
}

static void find_words(const dx_draft *draft, witness *words)
{
    int32_t codes[BLOCK];
    size_t left = words_to_show(draft);
    for (size_t first = 0; left > 0 && first < draft->rows; first += BLOCK) {
        size_t count = dx_min(BLOCK, draft->rows - first);
        dx_column_codes(&draft->codes, first, count, codes);
        for (size_t i = 0; i < count; i++)
            if (codes[i] >= 0 && words[codes[i]].merit < 0) {
                words[codes[i]] = (witness){words[codes[i]].shows, 0, first + i};
                left--;
            }
    }
}

static void search_column(void *context, size_t column, size_t worker)
{
    (void)worker;
    const search *s = context;
    const dx_draft *draft = dx_shard_draft(s->shard, column);
    witness *found = s->found + s->starts[column];
    for (size_t i = 0; i < 2 + words_to_show(draft); i++) {
        const dx_words *words = &draft->codes.words;
        uint64_t what = i < 2 ? i : dx_hash(dx_word(words, i - 2), dx_word_size(words, i - 2));
        found[i] = (witness){dx_mix(column + 1) + what, -INFINITY};
    }
    find_extremes(draft, found);
    find_words(draft, found + 2);
}

/* Lets each witness of the other shards unseat ours. */
static bool unseat(witness *ours, size_t count, const dx_parcel *all, const dx_shards *shards)
{
    dx_words shown = {0};
    bool fine = true;
    for (size_t i = 0; fine && i < count; i++)
        fine = dx_words_add(&shown, (const char *)&ours[i].shows, sizeof(uint64_t)) != DX_NO_WORD;
    for (size_t rank = 0; fine && rank < shards->count; rank++) {
        const witness *theirs = all[rank].bytes;
        for (const witness *w = theirs; w < theirs + all[rank].size / sizeof *w; w++) {
            int32_t i = dx_words_find(&shown, (const char *)&w->shows, sizeof w->shows);
            if (i != DX_NO_WORD &&
                (w->merit > ours[i].merit || (w->merit == ours[i].merit && rank < shards->rank)))
                ours[i].merit = -INFINITY;
        }
    }
    dx_words_free(&shown);
    return fine;
}

static dx_status mark(dx_shard *shard, bool *marks, dx_arena *scratch, dx_error *error)
{
    search s = {shard, .starts = dx_new(scratch, size_t, shard->columns.count)};
    size_t count = 0;
    for (size_t i = 0; s.starts && i < shard->columns.count; i++) {
        s.starts[i] = count;
        count += 2 + words_to_show(dx_shard_draft(shard, i));
    }
    s.found = dx_new(scratch, witness, count);
    if (scratch->failed)
        return dx_no_memory(error);
    dx_team_run(shard->team, shard->columns.count, search_column, &s);
    dx_parcel *all = NULL;
    DX_TRY(dx_link_gather(&shard->link, (dx_parcel){s.found, count * sizeof *s.found}, DX_TO_ALL,
                          scratch, &all, error));
    if (!unseat(s.found, count, all, &shard->link.shards))
        return dx_no_memory(error);
    for (size_t i = 0; i < count; i++)
        if (s.found[i].merit > -INFINITY)
            marks[s.found[i].row] = true;
    return DX_OK;
}

dx_status dx_mark_witnesses(dx_shard *shard, bool *marks, dx_error *error)
{
    dx_arena scratch = {0};
    dx_status status = mark(shard, marks, &scratch, error);
    dx_arena_free(&scratch);
    return status;
}
