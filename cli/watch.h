/* The parts of `dendrix watch`. */
#ifndef CLI_WATCH_H
#define CLI_WATCH_H

#include "cli.h"

/* ---- watch_input.c: a pipe, or a file through rotation and truncation ---- */

/* A file is known by what lies before the offset, since inodes are reused and files are copied. */
typedef struct watch_place {
    uint64_t in_file; /* 0 for a pipe, which has no place */
    uint64_t inode, offset, fingerprint;
    double modified;   /* the file's time when those bytes were read */
    uint64_t mid_line; /* whether they end within a line */
} watch_place;

typedef struct watch_input {
    const char *path; /* NULL for standard input */
    bool follow;
    int descriptor; /* -1 while there is no file */
    bool lost;      /* the place is yet to be found */
    watch_place place;
    char *buffer;
    const char *bytes; /* of the last read */
    size_t size;
} watch_input;

typedef enum watch_event {
    WATCH_BYTES,
    WATCH_QUIET,    /* nothing came for a moment */
    WATCH_NEW_FILE, /* the next bytes start one */
    WATCH_END
} watch_event;

/* Set `path` and `follow` first, and `place` to go on from a checkpoint. */
dx_status watch_input_open(watch_input *input, dx_error *error);
dx_status watch_input_read(watch_input *input, watch_event *event, dx_error *error);
void watch_input_close(watch_input *input);

/* ---- watch_output.c ---- */

/* Prints to standard output, as JSON lines or for a person. */
dx_listener watch_listener(bool json, bool verdicts);

#endif
