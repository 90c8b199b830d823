/* Simulates an office network's flow log, as Zeek's conn.log or as CSV. No record is real.
 *
 *     simulate --days 7 > last-week.log
 *     simulate --start-day 7 --days 1 --attacks 5 | dendrix watch site.json
 */
#include "simulate/simulate.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool set_number(settings *s, int letter, const char *text)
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
        s->seed = (uint64_t)value;
        return true;
    case 't':
        s->start_day = value;
        return value <= 1e5;
    default:
        s->attacks_per_day = value;
        return value <= 1e4;
    }
}

static bool read_flags(settings *s, int argc, char **argv)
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
    settings s = {.days = 7, .records = UINT64_MAX, .seed = 1, .host_count = 200};
    if (!read_flags(&s, argc, argv)) {
        fputs("usage: simulate [--days 7 | --records N] [--start-day 0] [--hosts 200] [--seed 1]\n"
              "                [--attacks PER_DAY] [--format zeek|csv] [--labels]\n",
              stderr);
        return 2;
    }
    fprintf(stderr, "Simulated traffic of %zu hosts; no record is real.\n", s.host_count);
    static char buffer[1 << 16];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    write_header(&s);
    run_site(&s);
    return fflush(stdout) != 0 || ferror(stdout);
}
