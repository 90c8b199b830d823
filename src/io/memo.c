#include "io/memo.h"

#include <stdlib.h>

#define FEWEST_SLOTS ((size_t)64)
#define MOST_SLOTS ((size_t)1 << 14)

/* A second probe is a mispredicted branch, so the table is kept this many times its count. */
#define SLOTS_AN_ENTRY 4

static bool resize(dx_memo *memo, size_t slots)
{
    dx_memo larger = {calloc(slots, sizeof(dx_memo_entry)), memo->count, slots - 1};
    if (!larger.entries)
        return false;
    for (size_t i = 0; memo->entries && i <= memo->mask; i++)
        if (memo->entries[i].size_plus_one)
            *dx_memo_find(larger, memo->entries[i]) = memo->entries[i];
    free(memo->entries);
    *memo = larger;
    return true;
}

bool dx_memo_ready(dx_memo *memo) { return memo->entries || resize(memo, FEWEST_SLOTS); }

void dx_memo_add(dx_memo *memo, dx_memo_entry entry)
{
    size_t slots = memo->mask + 1;
    if (entry.size_plus_one > DX_LONGEST_MEMOISED + 1 ||
        (SLOTS_AN_ENTRY * memo->count >= slots &&
         (slots == MOST_SLOTS || !resize(memo, 2 * slots))))
        return;
    *dx_memo_find(*memo, entry) = entry;
    memo->count++;
}

void dx_memo_free(dx_memo *memo)
{
    free(memo->entries);
    *memo = (dx_memo){0};
}
