/* Dealing the blocks of a file to the threads of a team, a round at a time. */
#ifndef DX_IO_DEAL_H
#define DX_IO_DEAL_H

#include "io/feed.h"

#define DX_MOST_BLOCKS_A_THREAD ((size_t)16)

/* Where one thread parses. */
typedef struct dx_seat {
    dx_parser parser;
    dx_block block;
} dx_seat;

/* What came of one block. */
typedef struct dx_dealt {
    size_t rows;
    size_t bad_line; /* from the start of the block, or 0 if the error is of no line */
    dx_error error;

    /* The dealer fills the rest. */
    dx_status status;
    size_t lines, lines_before;
    dx_skipped skipped;
    const char *log;
    _Atomic bool ready;
} dx_dealt;

typedef struct dx_dealer {
    dx_team *team;
    dx_seat *seats;     /* one for each thread */
    dx_dealt *outcomes; /* one for each block of a round */
    size_t most_blocks;
    size_t blocks; /* in the last round */
} dx_dealer;

/* `wanted` is as in dx_parser. False means that memory ran out; free the dealer even so. */
bool dx_dealer_start(dx_dealer *dealer, dx_team *team, const dx_reading *reading,
                     const dx_words *wanted);
void dx_dealer_free(dx_dealer *dealer);

typedef struct dx_round {
    size_t blocks, block_size;
    /* Parses the text at a seat, on any thread, into the block's outcome. */
    dx_status (*parse)(void *user, size_t block, size_t seat);
    /* Optional. Receives blocks in order, on the calling thread, while later ones are parsed. */
    dx_status (*take)(void *user, size_t block, dx_error *error);
    void *user;
} dx_round;

/* Parses the next blocks, adds their counts to `facts`, and reports progress. The first block that
 * fails gives the error. */
dx_status dx_deal_round(dx_dealer *dealer, dx_feed *feed, dx_round round, dx_file_facts *facts,
                        dx_error *error);

/* Moves the seat's parser to its next grid. */
dx_status dx_seat_split(dx_seat *seat, dx_dealt *outcome);

#endif
