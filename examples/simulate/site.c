/* Each host has its own pace, hours and mix of work, which depend only on its number, so logs with
 * different seeds are of the same site. Ordinary traffic includes failed connections, large uploads
 * and regular polling, so that no single record gives an attack away. An attacked host goes on with
 * its ordinary traffic too. */
#include "simulate.h"

#include <stdio.h>
#include <stdlib.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define TAU 6.283185307179586
#define ADDRESS(a, b, c, d) ((uint32_t)(a) << 24 | (b) << 16 | (c) << 8 | (d))

static const traffic ordinary[] = {
    {"normal", "ssl", 443, false, INTERNET, 1500, 14000, 2.5, 1.4, 0.02, 4, 0.6, 40, 6},
    {"normal", "http", 80, false, INTERNET, 420, 2500, 0.4, 1.2, 0.03, 2, 0.5, 6, 4},
    {"normal", "dns", 53, true, SERVERS, 42, 110, 0.02, 0.4, 0.01, 2, 0.2, 30, 25},
    {"normal", "quic", 443, true, INTERNET, 4000, 90000, 20, 1.6, 0.02, 2, 4, 7, 0},
    {"normal", "ssl", 993, false, SERVERS, 900, 6000, 1.2, 1.1, 0.01, 1, 5, 6, 1},
    {"normal", "smb", 445, false, SERVERS, 5000, 22000, 9, 1.7, 0.02, 2, 3, 5, 14},
    {"normal", "ssh", 22, false, SERVERS, 5200, 16000, 70, 1.5, 0.04, 1, 20, 1, 5},
    {"normal", "ntp", 123, true, SERVERS, 48, 48, 0.01, 0, 0.01, 1, 2, 2, 6},
    {"normal", "-", 5432, false, SERVERS, 800, 4000, 0.15, 1.2, 0.005, 4, 1, 0.3, 30},
    {"normal", "ssl", 443, false, ONE_OUTSIDER, 700, 900, 0.3, 0.3, 0.01, 8, 45, 1, 3}, /* polls */
    {"normal", "ssl", 443, false, INTERNET, 600000, 7000, 12, 1.3, 0.01, 1, 15, 0.7,
     1}, /* uploads */
    {"normal", "-", 0, false, INTERNET, 300, 500, 1.5, 1.5, 0.4, 2, 2, 0.8, 0.3}};

static const traffic attacks[] = {
    {"port-scan", "-", 0, false, ONE_SERVER, 0, 0, 0.01, 0.5, 0.98, 400, 0.4},
    {"brute-force", "ssh", 22, false, ONE_SERVER, 1300, 2100, 3, 0.15, 0.05, 250, 3},
    {"exfiltration", "ssl", 443, false, ONE_OUTSIDER, 9000000, 9000, 25, 0.5, 0.01, 50, 25},
    {"sweep", "smb", 445, false, EVERY_HOST, 350, 300, 0.1, 0.4, 0.8, 250, 1},
    {"dns-tunnel", "dns", 53, true, ONE_SERVER, 190, 320, 0.15, 0.2, 0.02, 500, 1.5},
    {"beacon", "http", 8080, false, ONE_OUTSIDER, 230, 120, 0.2, 0.1, 0.02, 200, 20}};

/* ---- Hosts ----------------------------------------------------------------------------------- */

typedef struct host {
    bool server;
    double pace;  /* the chance that it takes up a session that it is offered at its busiest hour */
    double peak;  /* that hour, as a share of the day */
    double scale; /* of its transfers */
    double mix[COUNT(ordinary)]; /* cumulative */
} host;

/* A run of like flows from one host. */
typedef struct session {
    double next; /* when its next flow starts */
    const traffic *traffic;
    uint32_t host, peer, left;
    double scale, pause;
} session;

typedef struct site {
    const settings *given;
    uint64_t random;
    host *hosts;
    session *sessions; /* a heap, the soonest first */
    size_t session_count, session_capacity;
} site;

static host make_host(size_t number)
{
    uint64_t random = number * 0x2545f4914f6cdd1dU;
    host made = {.server = number % 10 == 0};
    made.pace = fmin(1, around(&random, 0.2, 0.8));
    made.peak = (11 + 4 * uniform(&random)) / 24;
    made.scale = around(&random, 1, 0.3);
    double sum = 0;
    for (size_t i = 0; i < COUNT(ordinary); i++) {
        sum += around(&random, made.server ? ordinary[i].at_servers : ordinary[i].at_desks, 0.6);
        made.mix[i] = sum;
    }
    return made;
}

static uint32_t address_of(uint32_t number)
{
    return ADDRESS(10, 1, 0, 1) + number / 250 * 256 + number % 250;
}

/* Outsiders have addresses from the range for benchmarks (RFC 2544); a few are very popular. */
static uint32_t choose_peer(site *s, reach where)
{
    if (where == EVERY_HOST)
        return address_of(below(&s->random, 4 * s->given->host_count));
    if (where == SERVERS || where == ONE_SERVER)
        return ADDRESS(10, 0, 0, 2) + (uint32_t)pow(12, uniform(&s->random));
    return ADDRESS(198, 18, 0, 0) + (uint32_t)pow(60000, uniform(&s->random));
}

static double activity(const host *h, double time)
{
    double days = time / DAY;
    double daylight = pow(0.5 + 0.5 * cos(TAU * (days - h->peak)), 3);
    if (h->server)
        return h->pace * (0.6 + 0.4 * daylight);
    return h->pace * (0.06 + (fmod(days, 7) < 5 ? 0.94 : 0.15) * daylight);
}

/* ---- Sessions -------------------------------------------------------------------------------- */

static void *resized(void *memory, size_t size)
{
    void *moved = realloc(memory, size);
    if (!moved) {
        perror("simulate");
        exit(1);
    }
    return moved;
}

static void schedule(site *s, session added)
{
    if (s->session_count == s->session_capacity) {
        s->session_capacity = 2 * s->session_capacity + 64;
        s->sessions = resized(s->sessions, s->session_capacity * sizeof(session));
    }
    size_t at = s->session_count++;
    for (; at > 0 && s->sessions[(at - 1) / 2].next > added.next; at = (at - 1) / 2)
        s->sessions[at] = s->sessions[(at - 1) / 2];
    s->sessions[at] = added;
}

static session take_soonest(site *s)
{
    session *heap = s->sessions;
    session soonest = heap[0];
    session last = heap[--s->session_count];
    size_t at = 0;
    for (size_t child = 1; child < s->session_count; at = child, child = 2 * at + 1) {
        child += child + 1 < s->session_count && heap[child + 1].next < heap[child].next;
        if (heap[child].next >= last.next)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return soonest;
}

static void begin(site *s, const traffic *kind, uint32_t number, double time, double variety)
{
    session made = {.next = time, .traffic = kind, .host = number};
    made.peer = choose_peer(s, kind->reach);
    made.left = (uint32_t)ceil(fmin(around(&s->random, kind->flows, variety), 12 * kind->flows));
    made.pause = around(&s->random, kind->pause, 0.3);
    made.scale = kind->variety > 0 ? s->hosts[number].scale : 1;
    schedule(s, made);
}

static void offer_session(site *s, double time)
{
    uint32_t number = below(&s->random, s->given->host_count);
    const host *h = &s->hosts[number];
    if (uniform(&s->random) > activity(h, time))
        return;
    double choice = uniform(&s->random) * h->mix[COUNT(ordinary) - 1];
    size_t kind = 0;
    while (kind + 1 < COUNT(ordinary) && h->mix[kind] < choice)
        kind++;
    begin(s, &ordinary[kind], number, time, 0.8);
}

static void continue_session(site *s)
{
    session run = take_soonest(s);
    write_flow(s->given, &(flow){run.next, run.traffic, address_of(run.host), run.peer, run.scale},
               &s->random);
    reach where = run.traffic->reach;
    if (where == EVERY_HOST || (where == INTERNET && uniform(&s->random) < 0.5))
        run.peer = choose_peer(s, where);
    /* A program that talks to one peer keeps time; a person does not. */
    bool regular = where == ONE_OUTSIDER || where == ONE_SERVER;
    run.next += regular ? around(&s->random, run.pause, 0.1) : exponential(&s->random, run.pause);
    if (--run.left > 0)
        schedule(s, run);
}

/* The kinds take turns, each at a random moment of the first half of its share of the day. */
static double plan_attack(site *s, uint64_t turn)
{
    if (s->given->attacks_per_day == 0)
        return INFINITY;
    return DAY * (s->given->start_day +
                  ((double)turn + uniform(&s->random) / 2) / s->given->attacks_per_day);
}

static void run_sessions(site *s)
{
    double end = DAY * (s->given->start_day + s->given->days);
    double offer = DAY * s->given->start_day;
    uint64_t turn = 0;
    double attack = plan_attack(s, turn);
    for (uint64_t records = 0; records < s->given->records && !ferror(stdout);) {
        double soonest = s->session_count ? s->sessions[0].next : INFINITY;
        if (fmin(soonest, fmin(offer, attack)) >= end)
            break;
        if (s->session_count && soonest <= offer && soonest <= attack) {
            continue_session(s);
            records++;
        } else if (offer <= attack) {
            offer_session(s, offer);
            offer += exponential(&s->random, 60 / (double)s->given->host_count);
        } else {
            const traffic *kind = &attacks[turn++ % COUNT(attacks)];
            begin(s, kind, below(&s->random, s->given->host_count), attack, 0.3);
            attack = plan_attack(s, turn);
        }
    }
}

void run_site(const settings *given)
{
    uint64_t seed = given->seed;
    site s = {given, next_bits(&seed) + (uint64_t)(given->start_day * DAY),
              resized(NULL, given->host_count * sizeof(host))};
    for (size_t i = 0; i < given->host_count; i++)
        s.hosts[i] = make_host(i);
    run_sessions(&s);
    free(s.hosts);
    free(s.sessions);
}
