/* Flows as lines of Zeek's conn.log, or of CSV. */
#include "simulate.h"

#include <stdio.h>
#include <string.h>

#define FIRST_MONDAY 1704067200.0 /* 1 January 2024 */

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

static outcome choose_outcome(uint64_t *random, const traffic *kind)
{
    double chance = uniform(random);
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
static char *put_transfer(char *out, const flow *f, uint64_t *random, outcome end, bool csv)
{
    char tab = csv ? ',' : '\t';
    const traffic *kind = f->traffic;
    uint64_t sent = 0;
    uint64_t received = 0;
    if (end.connected) {
        double size = f->scale * around(random, 1, 0.7 * kind->variety);
        sent = (uint64_t)fmin(size * around(random, kind->sent, 0.7 * kind->variety), 4e9);
        received = (uint64_t)fmin(size * around(random, kind->received, kind->variety), 4e9);
        double seconds = around(random, kind->seconds * sqrt(size), 0.3 + kind->variety / 2);
        out = put_seconds(out, fmin(seconds, DAY), tab);
        out = put_digits(put_digits(out, sent, 1, tab), received, 1, tab);
    } else {
        for (int i = 0; i < 3; i++)
            out = put_text(out, csv ? "" : "-", tab);
    }
    uint64_t header = kind->udp ? 28 : 52;
    uint64_t acknowledged = kind->udp ? 0 : 1;
    uint64_t packets = 1 + sent / 1400 + acknowledged * (received / 4000 + 4 * end.connected);
    uint64_t replies = end.replies + (received + 1399) / 1400 + acknowledged * (sent / 4000);
    out = put_text(put_text(out, end.state, tab), end.history, tab);
    out = put_digits(put_digits(out, packets, 1, tab), sent + header * packets, 1, tab);
    return put_digits(put_digits(out, replies, 1, tab), received + header * replies, 1, tab);
}

void write_flow(const settings *given, const flow *f, uint64_t *random)
{
    const traffic *kind = f->traffic;
    char tab = given->csv ? ',' : '\t';
    outcome end = choose_outcome(random, kind);
    const char *service = end.connected ? kind->service : "-";
    char line[512];
    char *out = put_seconds(line, FIRST_MONDAY + f->time, tab);
    out = put_uid(out, next_bits(random), tab);
    out = put_endpoint(out, f->from, 32768 + below(random, 28232), tab);
    out = put_endpoint(out, f->to, kind->port ? kind->port : 1 + below(random, 10000), tab);
    out = put_text(out, kind->udp ? "udp" : "tcp", tab);
    out = put_text(out, given->csv && *service == '-' ? "" : service, tab);
    out = put_transfer(out, f, random, end, given->csv);
    if (given->labels)
        out = put_text(out, kind->label, tab);
    out[-1] = '\n';
    fwrite(line, 1, (size_t)(out - line), stdout);
}

void write_header(const settings *given)
{
    char fields[] =
        "ts\tuid\tid.orig_h\tid.orig_p\tid.resp_h\tid.resp_p\tproto\tservice\tduration\t"
        "orig_bytes\tresp_bytes\tconn_state\thistory\torig_pkts\torig_ip_bytes\t"
        "resp_pkts\tresp_ip_bytes";
    if (given->csv) {
        for (char *tab = fields; (tab = strchr(tab, '\t'));)
            *tab = ',';
        printf("%s,label\n", fields);
        return;
    }
    printf("#separator \\x09\n#set_separator\t,\n#empty_field\t(empty)\n#unset_field\t-\n"
           "#path\tconn_simulated\n#fields\t%s%s\n"
           "#types\ttime\tstring\taddr\tport\taddr\tport\tenum\tstring\tinterval\tcount\tcount\t"
           "string\tstring\tcount\tcount\tcount\tcount%s\n",
           fields, given->labels ? "\tlabel" : "", given->labels ? "\tstring" : "");
}
