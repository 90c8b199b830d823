/* The site decides who talks to whom, and when. The log makes up the details of each flow. */
#ifndef SIMULATE_H
#define SIMULATE_H

#include "chance.h"

#include <stdbool.h>

#define DAY 86400.0

typedef struct settings {
    double days, start_day, attacks_per_day;
    uint64_t records, seed;
    size_t host_count;
    bool csv, labels;
} settings;

typedef enum reach { INTERNET, SERVERS, ONE_OUTSIDER, ONE_SERVER, EVERY_HOST } reach;

typedef struct traffic {
    const char *label, *service;
    unsigned port; /* 0 for any */
    bool udp;
    reach reach;
    double sent, received, seconds; /* medians */
    double variety;                 /* the deviation of their logarithms */
    double failures;                /* the share of connections that get no answer or a refusal */
    double flows, pause;            /* medians: the flows of a session, and seconds between them */
    double at_desks, at_servers;    /* relative numbers of sessions */
} traffic;

typedef struct flow {
    double time;
    const traffic *traffic;
    uint32_t from, to; /* addresses */
    double scale;      /* of its transfer */
} flow;

/* Writes every flow. It exits if memory runs out. */
void run_site(const settings *given);

void write_header(const settings *given);
void write_flow(const settings *given, const flow *f, uint64_t *random);

#endif
