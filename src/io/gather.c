#include "io/gather.h"

#include <math.h>
#include <stdlib.h>

/* Threads wait for one another at the end of a round, so it has many blocks for each. */
#define ROUND_BYTES_A_THREAD ((size_t)6 << 20)
#define BLOCKS_A_THREAD_AT_LEAST 4
#define NEW_WORDS_A_THREAD 2000
#define ROW_OVERHEAD 8 /* what training needs for a row, however well its values pack */
#define WORD_OVERHEAD 48

dx_status dx_gather_start(dx_gather *gather, const dx_options *options, const dx_schema *schema,
                          dx_team *team, dx_error *error)
{
    *gather = (dx_gather){.team = team};
    if (!dx_dealer_start(&gather->dealer, team, &gather->reading, schema ? &gather->names : NULL))
        return dx_no_memory(error);
    gather->pieces = calloc(gather->dealer.most_blocks, sizeof(dx_piece));
    gather->workers = calloc(dx_team_size(team), sizeof(dx_worker));
    if (!gather->pieces || !gather->workers)
        return dx_no_memory(error);
    return dx_reading_start(&gather->reading, options, schema, error);
}

void dx_gather_free(dx_gather *gather)
{
    for (size_t i = 0; gather->pieces && i < gather->dealer.most_blocks; i++)
        dx_piece_free(&gather->pieces[i]);
    for (size_t i = 0; gather->workers && i < dx_team_size(gather->team); i++)
        dx_worker_free(&gather->workers[i]);
    for (size_t i = 0; i < gather->names.count; i++) {
        dx_draft *draft = &gather->drafts[i];
        dx_column_free(&draft->numbers);
        dx_column_free(&draft->codes);
        dx_arena_free(&draft->arena);
        dx_memo_free(&draft->memo);
        free(draft->places);
    }
    dx_dealer_free(&gather->dealer);
    free(gather->pieces);
    free(gather->workers);
    free(gather->drafts);
    dx_words_free(&gather->names);
    dx_arena_free(&gather->arena);
    dx_reading_free(&gather->reading);
}

dx_status dx_gather_add(dx_gather *gather, dx_span name, dx_plan plan, dx_error *error)
{
    size_t count = gather->names.count;
    if (dx_words_find(&gather->names, name.text, name.size) != DX_NO_WORD)
        return DX_OK;
    if (count == DX_MOST_COLUMNS)
        return dx_fail(error, DX_BAD_INPUT, "there are more columns than the limit of %zu", count);
    if (!dx_grow(&gather->drafts, &gather->draft_capacity, count + 1, sizeof(dx_draft)) ||
        dx_words_add(&gather->names, name.text, name.size) == DX_NO_WORD)
        return dx_no_memory(error);
    gather->drafts[count] = (dx_draft){plan};
    return DX_OK;
}

/* Looking among the earlier words pays unless most rows bring a new one. */
static bool words_recur(const dx_draft *draft)
{
    size_t words = draft->codes.words.count;
    return words < DX_FEW_WORDS || 2 * words < draft->rows;
}

static bool plan_column(const void *user, const dx_layout *layout, size_t column, dx_plan *plan)
{
    const dx_gather *gather = user;
    dx_span name = dx_word_span(&layout->names, column);
    int32_t index = dx_words_find(&gather->names, name.text, name.size);
    if (index == DX_NO_WORD)
        return gather->newcomers.plan &&
               gather->newcomers.plan(gather->newcomers.user, layout, column, plan);
    const dx_draft *draft = &gather->drafts[index];
    *plan = draft->plan;
    plan->settled = words_recur(draft) ? &draft->codes.words : NULL;
    plan->memo =
        plan->settled && draft->memo.count > 0 && draft->number_count == 0 ? &draft->memo : NULL;
    return true;
}

static dx_status parse_block(void *user, size_t block, size_t seat)
{
    dx_gather *gather = user;
    return dx_piece_parse(&gather->pieces[block], &gather->workers[seat],
                          &gather->dealer.seats[seat], (dx_planner){plan_column, gather},
                          &gather->dealer.outcomes[block]);
}

static const float no_number = NAN;
static const float zero = 0;
static const int8_t no_code = -1;

/* Appends rows, and joins them to the last chunk if both repeat the same constant. */
static bool append(dx_column *column, dx_array values, size_t rows)
{
    dx_chunk *last = column->chunk_count ? &column->chunks[column->chunk_count - 1] : NULL;
    if (!last || values.stride != 0 || last->values.stride != 0 ||
        last->values.type != values.type ||
        memcmp(last->values.data, values.data, dx_type_size(values.type)) != 0)
        return dx_column_append(column, values, rows);
    last->rows += rows;
    return true;
}

/* Rows that lack the column. */
static bool append_gap(dx_draft *draft, size_t rows, bool sparse)
{
    sparse &= draft->plan.want != DX_WANT_NOTHING;
    draft->number_count += sparse ? rows : 0;
    draft->rows += rows;
    return append(&draft->numbers, (dx_array){sparse ? &zero : &no_number, DX_F32, 0}, rows) &&
           append(&draft->codes, (dx_array){&no_code, DX_I8, 0}, rows);
}

/* Adds the part's words to the draft's, and gives their codes there. */
static bool adopt_words(dx_draft *draft, const dx_part *part, dx_place before, int32_t *renumbered)
{
    dx_words *words = &draft->codes.words;
    size_t known = words->count;
    size_t text_size = words->text_size;
    if (!dx_words_merge(words, &part->words, renumbered))
        return false;
    draft->memory += words->text_size - text_size + WORD_OVERHEAD * (words->count - known);
    if (draft->plan.want == DX_WANT_WORDS) /* it can have no strays */
        return true;
    if (!dx_grow(&draft->places, &draft->place_capacity, words->count, sizeof(dx_place)))
        return false;
    for (size_t i = 0; i < part->words.count; i++)
        if ((size_t)renumbered[i] >= known)
            draft->places[renumbered[i]] = (dx_place){before.file, before.line + part->lines[i]};
    return true;
}

static bool renumber(dx_draft *draft, dx_part *part, size_t rows, dx_place before)
{
    int32_t *renumbered = malloc(part->words.count * sizeof *renumbered);
    int32_t settled = (int32_t)part->settled;
    bool adopted = renumbered && adopt_words(draft, part, before, renumbered);
    for (size_t row = 0; adopted && row < rows; row++) {
        int32_t code = part->codes[row];
        int32_t fresh = -(code >= settled); /* a mask, since a branch would be a guess */
        part->codes[row] = (renumbered[(code - settled) & fresh] & fresh) | (code & ~fresh);
    }
    free(renumbered);
    return adopted;
}

static bool append_codes(dx_draft *draft, dx_part *part, size_t rows, dx_place before)
{
    if (part->words.count > 0 && !renumber(draft, part, rows, before))
        return false;
    dx_array codes =
        part->words.count ? dx_narrow_codes(part->codes, rows, &draft->arena) : part->final_codes;
    draft->memory += rows * (size_t)codes.stride;
    return codes.data && dx_column_append(&draft->codes, codes, rows);
}

static bool append_part(dx_draft *draft, dx_part *part, size_t rows, dx_place before)
{
    draft->rows += rows;
    draft->number_count += part->number_count;
    draft->timed |= part->plan.want == DX_WANT_TIMES;
    draft->memory += sizeof(dx_chunk);
    return append(&draft->numbers,
                  part->number_count ? part->numbers : (dx_array){&no_number, DX_F32, 0}, rows) &&
           (part->wordy ? append_codes(draft, part, rows, before)
                        : append(&draft->codes, (dx_array){&no_code, DX_I8, 0}, rows));
}

/* A placeholder may be the next file's mark for missing, so it is left to be read in full. */
static void memoise_words(dx_draft *draft)
{
    for (; words_recur(draft) && draft->memoised < draft->codes.words.count; draft->memoised++) {
        dx_span word = dx_word_span(&draft->codes.words, draft->memoised);
        if (!dx_is_placeholder(word))
            dx_memo_add_word(&draft->memo, word, (int32_t)draft->memoised);
    }
}

typedef struct joining {
    const dx_gather *gather;
    const dx_feed *feed;
} joining;

static void join_column(void *context, size_t column, size_t worker)
{
    (void)worker;
    const joining *job = context;
    const dx_gather *gather = job->gather;
    dx_draft *draft = &gather->drafts[column];
    dx_span name = dx_word_span(&gather->names, column);
    bool sparse = job->feed->head.layout.format->sparse;
    bool fine = append_gap(draft, gather->rows - draft->rows, sparse);
    for (size_t block = 0; fine && block < gather->dealer.blocks; block++) {
        const dx_piece *piece = &gather->pieces[block];
        const dx_dealt *outcome = &gather->dealer.outcomes[block];
        int32_t index = dx_words_find(&piece->names, name.text, name.size);
        draft->seen |= index != DX_NO_WORD;
        if (outcome->rows > 0)
            fine = index == DX_NO_WORD
                       ? append_gap(draft, outcome->rows, sparse)
                       : append_part(draft, &piece->parts[index], outcome->rows,
                                     (dx_place){job->feed->name, outcome->lines_before});
    }
    draft->failed = !fine;
    if (!dx_feed_done(job->feed))
        memoise_words(draft);
}

static dx_status take_piece(dx_gather *gather, dx_piece *piece, dx_error *error)
{
    for (size_t i = 0; i < piece->names.count; i++)
        DX_TRY(dx_gather_add(gather, dx_word_span(&piece->names, i), piece->parts[i].plan, error));
    dx_arena_adopt(&gather->arena, &piece->arena);
    gather->memory += piece->memory;
    return DX_OK;
}

static dx_status check_size(const dx_gather *gather, const dx_feed *feed, dx_error *error)
{
    size_t memory = gather->memory + ROW_OVERHEAD * gather->rows;
    for (size_t i = 0; i < gather->names.count; i++) {
        if (gather->drafts[i].failed)
            return dx_no_memory(error);
        memory += gather->drafts[i].memory;
    }
    if (gather->rows > DX_MOST_ROWS)
        return dx_fail(error, DX_BAD_INPUT, "%s has more rows than the limit of %zu", feed->name,
                       DX_MOST_ROWS);
    if (memory > gather->reading.most_memory)
        return dx_fail(error, DX_BAD_INPUT,
                       "%s, line %zu: the table has outgrown %zu MB; use fewer rows, --ignore "
                       "columns, or raise --max-memory",
                       feed->name, feed->line, gather->reading.most_memory >> 20);
    return DX_OK;
}

/* Until a word is settled, each block that meets it takes the slow way. So rounds are short at
 * first, and for as long as they bring many words that will recur. */
static size_t blocks_a_thread(dx_gather *gather, size_t block_size)
{
    size_t memoised = 0;
    for (size_t i = 0; i < gather->names.count; i++)
        memoised += gather->drafts[i].memoised;
    size_t new_words = memoised - dx_min(memoised, gather->memoised);
    gather->memoised = memoised;
    size_t most = dx_max(ROUND_BYTES_A_THREAD / block_size, BLOCKS_A_THREAD_AT_LEAST);
    return dx_min(1 + NEW_WORDS_A_THREAD * gather->dealer.blocks / (new_words + 1), most);
}

dx_status dx_gather_round(dx_gather *gather, dx_feed *feed, dx_file_facts *facts, dx_error *error)
{
    size_t size = dx_feed_block_size(feed);
    size_t rows_before = facts->rows;
    dx_round round = {blocks_a_thread(gather, size) * dx_team_size(gather->team), size, parse_block,
                      .user = gather};
    DX_TRY(dx_deal_round(&gather->dealer, feed, round, facts, error));
    for (size_t i = 0; i < gather->dealer.blocks; i++)
        DX_TRY(take_piece(gather, &gather->pieces[i], error));
    joining job = {gather, feed};
    if (gather->dealer.blocks > 1)
        dx_team_run(gather->team, gather->names.count, join_column, &job);
    for (size_t i = 0; gather->dealer.blocks <= 1 && i < gather->names.count; i++)
        join_column(&job, i, 0);
    gather->rows += facts->rows - rows_before;
    return check_size(gather, feed, error);
}

void dx_note_skipped(const dx_options *options, const char *file, dx_skipped skipped)
{
    const struct {
        size_t count;
        const char *one, *many;
    } kinds[] = {{skipped.titles, "line above the table", "lines above the table"},
                 {skipped.units, "row of units below the header", "rows of units"},
                 {skipped.comments, "comment", "comments"},
                 {skipped.headers, "repeated header", "repeated headers"},
                 {skipped.others, "line other than a flow", "lines other than flows"}};
    for (size_t i = 0; i < DX_COUNT(kinds); i++)
        if (kinds[i].count > 0)
            dx_note(options, "%s: skipped %zu %s", file, kinds[i].count,
                    kinds[i].count == 1 ? kinds[i].one : kinds[i].many);
}
