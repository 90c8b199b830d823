#include "io/gather.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

/* Threads wait for one another at the end of a round, so it has many blocks for each. */
#define ROUND_BYTES_A_THREAD ((size_t)6 << 20)
#define BLOCKS_A_THREAD_AT_LEAST 4
#define BLOCKS_A_THREAD_AT_MOST 16
#define ROW_OVERHEAD 8 /* what training needs for a row, however well its values pack */
#define WORD_OVERHEAD 48
#define SPIN_SECONDS 300e-6
#define SUSPECT_EXPANSION 500

dx_status dx_gather_start(dx_gather *gather, const dx_options *options, const dx_schema *schema,
                          dx_team *team, dx_error *error)
{
    *gather =
        (dx_gather){.team = team, .piece_count = BLOCKS_A_THREAD_AT_MOST * dx_team_size(team)};
    gather->pieces = calloc(gather->piece_count, sizeof(dx_piece));
    gather->workers = calloc(dx_team_size(team), sizeof(dx_worker));
    if (!gather->pieces || !gather->workers)
        return dx_no_memory(error);
    for (size_t i = 0; i < dx_team_size(team); i++)
        gather->workers[i].parser =
            (dx_parser){&gather->reading, dx_text_kernels_for(dx_team_isa(team)),
                        .wanted = schema ? &gather->names : NULL};
    return dx_reading_start(&gather->reading, options, schema, error);
}

void dx_gather_free(dx_gather *gather)
{
    for (size_t i = 0; gather->pieces && i < gather->piece_count; i++)
        dx_piece_free(&gather->pieces[i]);
    for (size_t i = 0; gather->workers && i < dx_team_size(gather->team); i++)
        dx_worker_free(&gather->workers[i]);
    for (size_t i = 0; i < gather->names.count; i++) {
        dx_draft *draft = &gather->drafts[i];
        dx_column_free(&draft->numbers);
        dx_column_free(&draft->codes);
        dx_arena_free(&draft->arena);
        free(draft->places);
    }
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

typedef struct round {
    dx_gather *gather;
    dx_feed *feed;
    pthread_mutex_t lock; /* over the feed and the next two members */
    size_t count;         /* the pieces that have been given a block */
    bool stopped;
    size_t first_line;
} round_state;

static bool plan_column(const void *user, const dx_layout *layout, size_t column, dx_plan *plan)
{
    const dx_gather *gather = user;
    dx_span name = dx_word_span(&layout->names, column);
    int32_t index = dx_words_find(&gather->names, name.text, name.size);
    if (index == DX_NO_WORD)
        return gather->newcomers.plan &&
               gather->newcomers.plan(gather->newcomers.user, layout, column, plan);
    /* Looking among the earlier words pays unless most rows bring a new one. */
    const dx_draft *draft = &gather->drafts[index];
    size_t words = draft->codes.words.count;
    *plan = draft->plan;
    plan->settled = words < DX_FEW_WORDS || 2 * words < draft->rows ? &draft->codes.words : NULL;
    return true;
}

/* Gives the worker the next block, and returns its piece, or NULL if there is none. */
static dx_piece *deal(round_state *round, dx_worker *worker)
{
    if (round->stopped || dx_feed_done(round->feed))
        return NULL;
    dx_piece *piece = &round->gather->pieces[round->count++];
    piece->status = dx_feed_next(round->feed, &worker->block, &worker->parser, &piece->error);
    piece->bad_line = worker->parser.bad_line;
    round->stopped = piece->status != DX_OK;
    return piece;
}

static void parse_dealt(void *context, size_t task, size_t unused)
{
    (void)unused;
    dx_gather *gather = ((round_state *)context)->gather;
    if (gather->pieces[task].status == DX_OK)
        dx_piece_parse(&gather->pieces[task], &gather->workers[task],
                       (dx_planner){plan_column, gather});
}

/* Only the calling thread waits on a pipe, since only it can be asked whether to stop. */
static void parse_piped(round_state *round)
{
    dx_gather *gather = round->gather;
    while (round->count < dx_team_size(gather->team) && deal(round, &gather->workers[round->count]))
        ;
    dx_team_run(gather->team, round->count, parse_dealt, round);
}

/* Reading a block usually takes less time than falling asleep and waking. */
static void lock_soon(pthread_mutex_t *lock)
{
    for (double until = dx_seconds() + SPIN_SECONDS; dx_seconds() < until;)
        if (pthread_mutex_trylock(lock) == 0)
            return;
    pthread_mutex_lock(lock);
}

/* Each thread reads its own block, so the text is in its cache and reading overlaps parsing. */
static void parse_block(void *context, size_t task, size_t worker_index)
{
    (void)task;
    round_state *round = context;
    dx_worker *worker = &round->gather->workers[worker_index];
    lock_soon(&round->lock);
    dx_piece *piece = deal(round, worker);
    pthread_mutex_unlock(&round->lock);
    if (piece && piece->status == DX_OK)
        dx_piece_parse(piece, worker, (dx_planner){plan_column, round->gather});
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

static bool append_codes(dx_draft *draft, dx_part *part, size_t rows, dx_place before)
{
    int32_t *renumbered = malloc((part->words.count + 1) * sizeof *renumbered);
    int32_t settled = (int32_t)part->settled;
    bool adopted = renumbered && adopt_words(draft, part, before, renumbered);
    for (size_t row = 0; adopted && part->words.count > 0 && row < rows; row++)
        if (part->codes[row] >= settled)
            part->codes[row] = renumbered[part->codes[row] - settled];
    free(renumbered);
    if (!adopted || !dx_column_append_codes(&draft->codes, part->codes, rows, &draft->arena))
        return false;
    draft->memory += rows * (size_t)draft->codes.chunks[draft->codes.chunk_count - 1].values.stride;
    return true;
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

static void join_column(void *context, size_t column, size_t worker)
{
    (void)worker;
    const round_state *round = context;
    const dx_gather *gather = round->gather;
    dx_draft *draft = &gather->drafts[column];
    dx_span name = dx_word_span(&gather->names, column);
    dx_place before = {round->feed->name, round->first_line};
    bool sparse = round->feed->head.layout.format->sparse;
    bool fine = append_gap(draft, gather->rows - draft->rows, sparse);
    for (dx_piece *piece = gather->pieces; fine && piece < gather->pieces + round->count; piece++) {
        int32_t index = dx_words_find(&piece->names, name.text, name.size);
        draft->seen |= index != DX_NO_WORD;
        if (piece->rows > 0)
            fine = index == DX_NO_WORD
                       ? append_gap(draft, piece->rows, sparse)
                       : append_part(draft, &piece->parts[index], piece->rows, before);
        before.line += piece->lines;
    }
    draft->failed = !fine;
}

static dx_status take_piece(dx_gather *gather, dx_feed *feed, dx_piece *piece, dx_file_facts *facts,
                            dx_error *error)
{
    if (piece->status != DX_OK) {
        if (error)
            *error = piece->error;
        if (piece->bad_line)
            dx_error_prefix(error, "%s, line %zu", feed->name, feed->line + piece->bad_line);
        return piece->status;
    }
    for (size_t i = 0; i < piece->names.count; i++)
        DX_TRY(dx_gather_add(gather, dx_word_span(&piece->names, i), piece->parts[i].plan, error));
    dx_arena_adopt(&gather->arena, &piece->arena);
    gather->memory += piece->memory + ROW_OVERHEAD * piece->rows;
    feed->line += piece->lines;
    facts->rows += piece->rows;
    facts->log = facts->log ? facts->log : piece->log;
    facts->skipped.comments += piece->skipped.comments;
    facts->skipped.empty += piece->skipped.empty;
    facts->skipped.headers += piece->skipped.headers;
    facts->skipped.others += piece->skipped.others;
    return DX_OK;
}

static dx_status check_size(const dx_gather *gather, dx_feed *feed, dx_error *error)
{
    size_t memory = gather->memory;
    for (size_t i = 0; i < gather->names.count; i++) {
        if (gather->drafts[i].failed)
            return dx_no_memory(error);
        memory += gather->drafts[i].memory;
    }
    if (!feed->expansion_noted && feed->read >> 28 &&
        feed->read / SUSPECT_EXPANSION > dx_source_taken(feed->source)) {
        dx_note(gather->reading.options, "%s unpacks to over %d times its size", feed->name,
                SUSPECT_EXPANSION);
        feed->expansion_noted = true;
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

/* One block needs no threads. */
static size_t blocks_in_round(const dx_gather *gather, const dx_feed *feed)
{
    size_t size = dx_feed_block_size(feed);
    double fraction = dx_source_fraction(feed->source);
    if (feed->ended || (fraction > 0 && (double)feed->read < fraction * (double)size &&
                        !dx_source_compression(feed->source)))
        return 1;
    size_t each = dx_max(ROUND_BYTES_A_THREAD / size, BLOCKS_A_THREAD_AT_LEAST);
    if (feed->read < ROUND_BYTES_A_THREAD) /* early rounds are short, to settle the common words */
        each = dx_min(each, 2 + feed->read / size);
    return dx_min(each, BLOCKS_A_THREAD_AT_MOST) * dx_team_size(gather->team);
}

dx_status dx_gather_round(dx_gather *gather, dx_feed *feed, dx_file_facts *facts, dx_error *error)
{
    round_state round = {gather, feed, PTHREAD_MUTEX_INITIALIZER, .first_line = feed->line};
    if (dx_source_is_pipe(feed->source))
        parse_piped(&round);
    else
        dx_team_run(gather->team, blocks_in_round(gather, feed), parse_block, &round);
    pthread_mutex_destroy(&round.lock);
    size_t rows_before = facts->rows;
    for (size_t i = 0; i < round.count; i++)
        DX_TRY(take_piece(gather, feed, &gather->pieces[i], facts, error));
    if (round.count > 1)
        dx_team_run(gather->team, gather->names.count, join_column, &round);
    for (size_t i = 0; round.count <= 1 && i < gather->names.count; i++)
        join_column(&round, i, 0);
    gather->rows += facts->rows - rows_before;
    DX_TRY(check_size(gather, feed, error));
    return dx_progress(gather->reading.options, "reading", dx_source_fraction(feed->source), error);
}

void dx_note_skipped(const dx_options *options, const char *file, dx_skipped skipped)
{
    const struct {
        size_t count;
        const char *one, *many;
    } kinds[] = {{skipped.titles, "line above the table", "lines above the table"},
                 {skipped.comments, "comment", "comments"},
                 {skipped.headers, "repeated header", "repeated headers"},
                 {skipped.others, "line other than a flow", "lines other than flows"}};
    for (size_t i = 0; i < DX_COUNT(kinds); i++)
        if (kinds[i].count > 0)
            dx_note(options, "%s: skipped %zu %s", file, kinds[i].count,
                    kinds[i].count == 1 ? kinds[i].one : kinds[i].many);
}
