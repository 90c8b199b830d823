#include "io/deal.h"

#include <pthread.h>
#include <stdlib.h>

#define SPIN_SECONDS 300e-6
#define SUSPECT_EXPANSION 500

bool dx_dealer_start(dx_dealer *dealer, dx_team *team, const dx_reading *reading,
                     const dx_words *wanted)
{
    size_t threads = dx_team_size(team);
    *dealer = (dx_dealer){team, .most_blocks = DX_MOST_BLOCKS_A_THREAD * threads};
    dealer->seats = calloc(threads, sizeof(dx_seat));
    dealer->outcomes = calloc(dealer->most_blocks, sizeof(dx_dealt));
    for (size_t i = 0; dealer->seats && i < threads; i++)
        dealer->seats[i].parser =
            (dx_parser){reading, dx_text_kernels_for(dx_team_isa(team)), .wanted = wanted};
    return dealer->seats && dealer->outcomes;
}

void dx_dealer_free(dx_dealer *dealer)
{
    for (size_t i = 0; dealer->seats && i < dx_team_size(dealer->team); i++) {
        free(dealer->seats[i].block.text.bytes);
        dx_parser_free(&dealer->seats[i].parser);
    }
    free(dealer->seats);
    free(dealer->outcomes);
}

dx_status dx_seat_split(dx_seat *seat, dx_dealt *outcome)
{
    dx_status status = dx_parser_split(&seat->parser, &seat->block.text, &outcome->error);
    outcome->bad_line = status == DX_BAD_INPUT ? seat->parser.bad_line : 0;
    return status;
}

typedef struct dealing {
    dx_dealer *dealer;
    dx_feed *feed;
    dx_round round;
    pthread_mutex_t lock; /* over the feed's text and the dealer's count of blocks */
    _Atomic bool stopped;

    /* The calling thread's own. */
    size_t taken;
    dx_file_facts *facts;
    dx_status status;
    dx_error *error;
} dealing;

/* Puts the next block at a seat, unless there is none. */
static bool deal(dealing *job, size_t seat, size_t *block)
{
    if (job->stopped || dx_feed_done(job->feed))
        return false;
    *block = job->dealer->blocks++;
    dx_seat *to = &job->dealer->seats[seat];
    dx_dealt *outcome = &job->dealer->outcomes[*block];
    outcome->status =
        dx_feed_next(job->feed, job->round.block_size, &to->block, &to->parser, &outcome->error);
    outcome->bad_line = to->parser.bad_line;
    if (outcome->status != DX_OK)
        job->stopped = true;
    return true;
}

static void parse(dealing *job, size_t seat, size_t block)
{
    dx_seat *at = &job->dealer->seats[seat];
    dx_dealt *outcome = &job->dealer->outcomes[block];
    outcome->rows = 0;
    at->parser.skipped = (dx_skipped){0};
    if (outcome->status == DX_OK)
        outcome->status = job->round.parse(job->round.user, block, seat);
    outcome->lines = at->block.text.line;
    outcome->skipped = at->parser.skipped;
    outcome->log = at->parser.layout.dialect.log;
    outcome->ready = true;
}

static dx_status take(dealing *job, size_t block)
{
    dx_dealt *outcome = &job->dealer->outcomes[block];
    dx_feed *feed = job->feed;
    dx_file_facts *facts = job->facts;
    if (outcome->status != DX_OK) {
        if (job->error)
            *job->error = outcome->error;
        if (outcome->bad_line)
            dx_error_prefix(job->error, "%s, line %zu", feed->name, feed->line + outcome->bad_line);
        return outcome->status;
    }
    outcome->lines_before = feed->line;
    feed->line += outcome->lines;
    facts->rows += outcome->rows;
    facts->log = facts->log ? facts->log : outcome->log;
    facts->skipped.comments += outcome->skipped.comments;
    facts->skipped.empty += outcome->skipped.empty;
    facts->skipped.headers += outcome->skipped.headers;
    facts->skipped.others += outcome->skipped.others;
    return job->round.take ? job->round.take(job->round.user, block, job->error) : DX_OK;
}

static void take_ready(dealing *job)
{
    const dx_dealer *dealer = job->dealer;
    while (job->status == DX_OK && job->taken < dealer->most_blocks &&
           dealer->outcomes[job->taken].ready)
        job->status = take(job, job->taken++);
    if (job->status != DX_OK)
        job->stopped = true;
}

static void parse_dealt(void *context, size_t task, size_t worker)
{
    (void)worker;
    parse(context, task, task);
}

/* Only the calling thread waits on a pipe, since only it can be asked whether to stop. */
static void parse_piped(dealing *job)
{
    dx_dealer *dealer = job->dealer;
    for (size_t block = 0; dealer->blocks < dx_team_size(dealer->team);)
        if (!deal(job, dealer->blocks, &block))
            break;
    dx_team_run(dealer->team, dealer->blocks, parse_dealt, job);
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
static void read_and_parse(void *context, size_t task, size_t worker)
{
    (void)task;
    dealing *job = context;
    size_t block = 0;
    lock_soon(&job->lock);
    bool dealt = deal(job, worker, &block);
    pthread_mutex_unlock(&job->lock);
    if (dealt)
        parse(job, worker, block);
    if (worker == 0)
        take_ready(job);
}

/* One block needs no threads. */
static bool fits_one_block(const dx_feed *feed, size_t size)
{
    double fraction = dx_source_fraction(feed->source);
    return feed->ended || (fraction > 0 && (double)feed->read < fraction * (double)size &&
                           !dx_source_compression(feed->source));
}

static void note_expansion(dx_feed *feed)
{
    if (feed->expansion_noted || feed->read >> 28 == 0 ||
        feed->read / SUSPECT_EXPANSION <= dx_source_taken(feed->source))
        return;
    dx_note(feed->head.reading->options, "%s unpacks to over %d times its size", feed->name,
            SUSPECT_EXPANSION);
    feed->expansion_noted = true;
}

dx_status dx_deal_round(dx_dealer *dealer, dx_feed *feed, dx_round round, dx_file_facts *facts,
                        dx_error *error)
{
    dealing job = {dealer, feed, round, PTHREAD_MUTEX_INITIALIZER, .facts = facts, .error = error};
    while (dealer->blocks > 0)
        dealer->outcomes[--dealer->blocks].ready = false;
    if (dx_source_is_pipe(feed->source))
        parse_piped(&job);
    else
        dx_team_run(
            dealer->team,
            fits_one_block(feed, round.block_size) ? 1 : dx_min(round.blocks, dealer->most_blocks),
            read_and_parse, &job);
    pthread_mutex_destroy(&job.lock);
    take_ready(&job);
    DX_TRY(job.status);
    note_expansion(feed);
    return dx_progress(feed->head.reading->options, "reading", dx_source_fraction(feed->source),
                       error);
}
