/* Simulates an office network's flow log, as Zeek's conn.log or as CSV. No record is real.
 *
 *     simulate --days 7 > last-week.log
 *     simulate --start-day 7 --days 1 --attacks 5 | dendrix watch site.json
 *
 * Each host has its own pace, hours and mix of work, which depend only on its number, so logs with
 * different seeds are of the same site. Ordinary traffic includes failed connections, large uploads
 * and regular polling, so that no single record gives an attack away. An attacked host goes on with
 * its ordinary traffic too. */
#include <getopt.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define DAY 86400.0
#define FIRST_MONDAY 1704067200.0 /* 1 January 2024 */
#define TAU 6.283185307179586
#define ADDRESS(a, b, c, d) ((uint32_t)(a) << 24 | (b) << 16 | (c) << 8 | (d))

/* ---- Chance -------------------------------------------------------------------------------- */

static uint64_t next_bits(uint64_t *state) /* SplitMix64 */
{
    uint64_t x = *state += 0x9e3779b97f4a7c15U;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

static double uniform(uint64_t *state)
{
    return ((double)(next_bits(state) >> 12) + 0.5) * 0x1p-52;
}
static uint32_t below(uint64_t *state, size_t bound)
{
    return (uint32_t)(next_bits(state) % bound);
}
static double exponential(uint64_t *state, double mean) { return -mean * log(uniform(state)); }

/* Log-logistic: like a log-normal whose logarithm has this deviation, with heavier tails. */
static double around(uint64_t *state, double median, double deviation)
{
    double u = uniform(state);
    return median * exp(0.55 * deviation * log(u / (1 - u)));
}

/* ---- Kinds of traffic ---------------------------------------------------------------------- */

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

/* ---- The site ------------------------------------------------------------------------------ */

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
    double days, start_day, attacks_per_day;
    uint64_t records, random;
    size_t host_count;
    bool csv, labels;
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
        return address_of(below(&s->random, 4 * s->host_count));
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

/* ---- Sessions ------------------------------------------------------------------------------ */

static void schedule(site *s, session added)
{
    if (s->session_count == s->session_capacity) {
        s->session_capacity = 2 * s->session_capacity + 64;
        session *grown = realloc(s->sessions, s->session_capacity * sizeof *grown);
        if (!grown) {
            perror("simulate");
            exit(1);
        }
        s->sessions = grown;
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
    uint32_t number = below(&s->random, s->host_count);
    const host *h = &s->hosts[number];
    if (uniform(&s->random) > activity(h, time))
        return;
    double choice = uniform(&s->random) * h->mix[COUNT(ordinary) - 1];
    size_t kind = 0;
    while (kind + 1 < COUNT(ordinary) && h->mix[kind] < choice)
        kind++;
    begin(s, &ordinary[kind], number, time, 0.8);
}

/* ---- Writing ------------------------------------------------------------------------------- */

/* printf would take most of the time. Each of these ends its field with `after`. */
static char *put_text(char *out, const char *text, char after)
{
    out = stpcpy(out, text);
    *out = after;
    return out + 1;
}

static char *put_digits(char *out, uint64_t value, int least, char after)
{
    char digits[20];
    int count = 0;
    for (; value > 0 || count < least; value /= 10)
        digits[count++] = (char)('0' + value % 10);
    while (count > 0)
        *out++ = digits[--count];
    *out = after;
    return out + 1;
}

static char *put_seconds(char *out, double seconds, char after)
{
    uint64_t micro = (uint64_t)(seconds * 1e6);
    return put_digits(put_digits(out, micro / 1000000, 1, '.'), micro % 1000000, 6, after);
}

static char *put_endpoint(char *out, uint32_t address, unsigned port, char after)
{
    for (int shift = 24; shift > 0; shift -= 8)
        out = put_digits(out, address >> shift & 255, 1, '.');
    return put_digits(put_digits(out, address & 255, 1, after), port, 1, after);
}

static char *put_uid(char *out, uint64_t bits, char after)
{
    static const char letters[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    for (*out++ = 'C'; bits > 0; bits /= 62)
        *out++ = letters[bits % 62];
    return put_text(out, "", after);
}

typedef struct outcome {
    const char *state, *history;
    bool connected;
    uint64_t replies; /* packets, besides those with data */
} outcome;

static outcome choose_outcome(site *s, const traffic *kind)
{
    double chance = uniform(&s->random);
    if (chance < kind->failures / 2 || (kind->udp && chance < kind->failures))
        return (outcome){"S0", kind->udp ? "D" : "S", false, 0};
    if (chance < kind->failures)
        return (outcome){"REJ", "Sr", false, 1};
    if (kind->udp)
        return (outcome){"SF", "Dd", true, 0};
    if (chance > 0.92)
        return (outcome){"RSTO", "ShADadR", true, 2};
    return (outcome){"SF", chance > 0.7 ? "ShADadfF" : "ShADadFf", true, 3};
}

/* From `duration` to `resp_ip_bytes`. */
static char *put_transfer(char *out, site *s, const session *run, outcome end, char tab)
{
    const traffic *kind = run->traffic;
    uint64_t sent = 0;
    uint64_t received = 0;
    if (end.connected) {
        double size = run->scale * around(&s->random, 1, 0.7 * kind->variety);
        sent = (uint64_t)fmin(size * around(&s->random, kind->sent, 0.7 * kind->variety), 4e9);
        received = (uint64_t)fmin(size * around(&s->random, kind->received, kind->variety), 4e9);
        double seconds = around(&s->random, kind->seconds * sqrt(size), 0.3 + kind->variety / 2);
        out = put_seconds(out, fmin(seconds, DAY), tab);
        out = put_digits(put_digits(out, sent, 1, tab), received, 1, tab);
    } else {
        for (int i = 0; i < 3; i++)
            out = put_text(out, s->csv ? "" : "-", tab);
    }
    uint64_t header = kind->udp ? 28 : 52;
    uint64_t acknowledged = kind->udp ? 0 : 1;
    uint64_t packets = 1 + sent / 1400 + acknowledged * (received / 4000 + 4 * end.connected);
    uint64_t replies = end.replies + (received + 1399) / 1400 + acknowledged * (sent / 4000);
    out = put_text(put_text(out, end.state, tab), end.history, tab);
    out = put_digits(put_digits(out, packets, 1, tab), sent + header * packets, 1, tab);
    return put_digits(put_digits(out, replies, 1, tab), received + header * replies, 1, tab);
}

static void write_flow(site *s, const session *run)
{
    const traffic *kind = run->traffic;
    char tab = s->csv ? ',' : '\t';
    outcome end = choose_outcome(s, kind);
    const char *service = end.connected ? kind->service : "-";
    char line[512];
    char *out = put_seconds(line, FIRST_MONDAY + run->next, tab);
    out = put_uid(out, next_bits(&s->random), tab);
    out = put_endpoint(out, address_of(run->host), 32768 + below(&s->random, 28232), tab);
    out = put_endpoint(out, run->peer, kind->port ? kind->port : 1 + below(&s->random, 10000), tab);
    out = put_text(out, kind->udp ? "udp" : "tcp", tab);
    out = put_text(out, s->csv && *service == '-' ? "" : service, tab);
    out = put_transfer(out, s, run, end, tab);
    if (s->labels)
        out = put_text(out, kind->label, tab);
    out[-1] = '\n';
    fwrite(line, 1, (size_t)(out - line), stdout);
}

static void write_header(const site *s)
{
    char fields[] =
        "ts\tuid\tid.orig_h\tid.orig_p\tid.resp_h\tid.resp_p\tproto\tservice\tduration\t"
        "orig_bytes\tresp_bytes\tconn_state\thistory\torig_pkts\torig_ip_bytes\t"
        "resp_pkts\tresp_ip_bytes";
    if (s->csv) {
        for (char *tab = fields; (tab = strchr(tab, '\t'));)
            *tab = ',';
        printf("%s,label\n", fields);
        return;
    }
    printf("#separator \\x09\n#set_separator\t,\n#empty_field\t(empty)\n#unset_field\t-\n"
           "#path\tconn_simulated\n#fields\t%s%s\n"
           "#types\ttime\tstring\taddr\tport\taddr\tport\tenum\tstring\tinterval\tcount\tcount\t"
           "string\tstring\tcount\tcount\tcount\tcount%s\n",
           fields, s->labels ? "\tlabel" : "", s->labels ? "\tstring" : "");
}

/* ---- Running ------------------------------------------------------------------------------- */

static void continue_session(site *s)
{
    session run = take_soonest(s);
    write_flow(s, &run);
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
    if (s->attacks_per_day == 0)
        return INFINITY;
    return DAY * (s->start_day + ((double)turn + uniform(&s->random) / 2) / s->attacks_per_day);
}

static void run_site(site *s)
{
    double end = DAY * (s->start_day + s->days);
    double offer = DAY * s->start_day;
    uint64_t turn = 0;
    double attack = plan_attack(s, turn);
    while (s->records > 0 && !ferror(stdout)) {
        double flow = s->session_count ? s->sessions[0].next : INFINITY;
        if (fmin(flow, fmin(offer, attack)) >= end)
            break;
        if (flow <= offer && flow <= attack) {
            continue_session(s);
            s->records--;
        } else if (offer <= attack) {
            offer_session(s, offer);
            offer += exponential(&s->random, 60 / (double)s->host_count);
        } else {
            const traffic *kind = &attacks[turn++ % COUNT(attacks)];
            begin(s, kind, below(&s->random, s->host_count), attack, 0.3);
            attack = plan_attack(s, turn);
        }
    }
}

static bool set_number(site *s, int letter, const char *text)
{
    char *end = NULL;
    double value = strtod(text, &end);
    if (end == text || *end || !(value >= 0 && value < 1e15))
        return false;
    switch (letter) {
    case 'd':
        s->days = value;
        return true;
    case 'r':
        s->records = (uint64_t)value;
        s->days = INFINITY;
        return true;
    case 'h':
        s->host_count = (size_t)value;
        return value >= 1 && value <= 1e6;
    case 's':
        s->random = (uint64_t)value;
        return true;
    case 't':
        s->start_day = value;
        return value <= 1e5;
    default:
        s->attacks_per_day = value;
        return value <= 1e4;
    }
}

static bool read_flags(site *s, int argc, char **argv)
{
    static const struct option flags[] = {
        {"days", 1, NULL, 'd'},   {"records", 1, NULL, 'r'},   {"hosts", 1, NULL, 'h'},
        {"seed", 1, NULL, 's'},   {"start-day", 1, NULL, 't'}, {"attacks", 1, NULL, 'a'},
        {"format", 1, NULL, 'f'}, {"labels", 0, NULL, 'l'},    {0}};
    for (int letter; (letter = getopt_long(argc, argv, "", flags, NULL)) != -1;) {
        if (letter == 'l')
            s->labels = true;
        else if (letter == 'f' && (strcmp(optarg, "csv") == 0 || strcmp(optarg, "zeek") == 0))
            s->csv = *optarg == 'c';
        else if (letter == '?' || letter == 'f' || !set_number(s, letter, optarg))
            return false;
    }
    s->labels |= s->csv;
    return optind == argc;
}

int main(int argc, char **argv)
{
    site s = {.days = 7, .records = UINT64_MAX, .random = 1, .host_count = 200};
    if (!read_flags(&s, argc, argv)) {
        fputs("usage: simulate [--days 7 | --records N] [--start-day 0] [--hosts 200] [--seed 1]\n"
              "                [--attacks PER_DAY] [--format zeek|csv] [--labels]\n",
              stderr);
        return 2;
    }
    s.random = next_bits(&s.random) + (uint64_t)(s.start_day * DAY);
    s.hosts = calloc(s.host_count, sizeof *s.hosts);
    if (!s.hosts) {
        perror("simulate");
        return 1;
    }
    for (size_t i = 0; i < s.host_count; i++)
        s.hosts[i] = make_host(i);
    fprintf(stderr, "Simulated traffic of %zu hosts; no record is real.\n", s.host_count);
    static char buffer[1 << 16];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    write_header(&s);
    run_site(&s);
    free(s.hosts);
    free(s.sessions);
    return fflush(stdout) != 0 || ferror(stdout);
}
