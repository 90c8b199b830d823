#include "cli.h"

#include <stdlib.h>
#include <string.h>

/* Nothing is printed until this much is waiting, so a short file that fails prints nothing. */
#define BUFFER ((size_t)64 << 10)
#define LONGEST_NUMBERS 96 /* of a line, with what its copies write past its end */
#define EACH_BYTE(value) (0x0101010101010101U * (uint64_t)(value))

typedef struct printer {
    double threshold;
    char *labels[2];
    size_t label_sizes[2];
    char *buffer;
    size_t size;
    bool printed;
} printer;

/* The eight digits of a number below 10^8, one in each byte, with the first in the lowest. Each
 * step halves every group at once, dividing by multiplying. */
static uint64_t eight_digits(uint64_t value)
{
    uint64_t fours = value / 10000 | value % 10000 << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x7f0000007fU;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000fU;
    return tens | (twos - 10 * tens) << 8;
}

static void put_digits(char *out, uint64_t digits)
{
    digits += EACH_BYTE('0');
    memcpy(out, &digits, sizeof digits);
}

static char *put_row(char *out, size_t row)
{
    if (row >= 100000000)
        return out + sprintf(out, "%zu", row);
    uint64_t digits = eight_digits(row);
    int zeros = __builtin_ctzll(digits) / 8;
    put_digits(out, digits >> 8 * zeros);
    return out + 8 - zeros;
}

/* score x 10^decimals, rounded to the nearest integer, and to the even one in a tie. */
static uint64_t scaled(double score, size_t decimals)
{
    static const uint64_t fives[] = {30517578125,     152587890625,    762939453125,
                                     3814697265625,   19073486328125,  95367431640625,
                                     476837158203125, 2384185791015625}; /* 5^15 to 5^22 */
    uint64_t bits = 0;
    memcpy(&bits, &score, sizeof bits);
    uint64_t mantissa = (bits & (((uint64_t)1 << 52) - 1)) | (uint64_t)1 << 52;
    size_t shift = 1075 - (bits >> 52) - decimals; /* from 38 to 57 */
    __extension__ unsigned __int128 exact = (unsigned __int128)mantissa * fives[decimals - 15];
    uint64_t whole = (uint64_t)(exact >> (shift & 63));
    uint64_t rest = (uint64_t)exact << (64 - shift);
    return whole + ((rest | (whole & 1)) > (uint64_t)1 << 63);
}

/* Fifteen significant digits, as from "%.15g" but with no exponent above 1e-8. The scores that are
 * usual take no branch that depends on them. */
static char *put_score(char *out, double score)
{
    if (score == 0 || score == 1) {
        *out = score == 1 ? '1' : '0';
        return out + 1;
    }
    if (!(score > 1e-8 && score < 1 - 1e-14))
        return out + sprintf(out, "%.15g", score);
    size_t zeros = (size_t)(score < 1e-1) + (score < 1e-2) + (score < 1e-3) + (score < 1e-4) +
                   (score < 1e-5) + (score < 1e-6) + (score < 1e-7);
    /* The first of sixteen digits is 1 only if rounding carried, and takes the place of a 0. */
    uint64_t digits = scaled(score, 15 + zeros);
    uint64_t high = eight_digits(digits / 100000000);
    uint64_t low = eight_digits(digits % 100000000);
    put_digits(out + 1, 0);
    put_digits(out + 1 + zeros, high);
    put_digits(out + 9 + zeros, low);
    out[0] = '0';
    out[1] = '.';
    return out + zeros + (low ? 17 - __builtin_clzll(low) / 8 : 9 - __builtin_clzll(high) / 8);
}

static bool flush(printer *p)
{
    cli_clear_progress();
    bool written = fwrite(p->buffer, 1, p->size, stdout) == p->size;
    p->size = 0;
    p->printed = true;
    return written;
}

static bool print_scores(void *user, size_t first_row, const double *scores, size_t count)
{
    printer *p = user;
    for (size_t i = 0; i < count;) {
        const printer held = *p; /* which the stores below cannot alias */
        char *out = held.buffer + held.size;
        for (; i < count && out < held.buffer + BUFFER; i++) {
            bool anomalous = scores[i] > held.threshold;
            out = put_row(out, first_row + i + 1);
            for (size_t at = 0; at < held.label_sizes[anomalous]; at += 16)
                memcpy(out + at, held.labels[anomalous] + at, 16);
            out = put_score(out + held.label_sizes[anomalous], scores[i]);
            *out++ = '\n';
        }
        p->size = (size_t)(out - held.buffer);
        if (p->size >= BUFFER && !flush(p))
            return false;
    }
    return !cli_stop_signal;
}

/* The label between its commas, with room to be copied sixteen bytes at a time. */
static char *label_field(const dx_model *model, bool anomalous, size_t *size)
{
    char *label = cli_csv_field(dx_model_label(model, anomalous));
    char *field = label ? calloc(strlen(label) + 2 + 16, 1) : NULL;
    if (field)
        *size = (size_t)sprintf(field, ",%s,", label);
    free(label);
    return field;
}

static dx_status print_verdicts(const cli_call *call, const dx_model *model, printer *p,
                                dx_error *error)
{
    setvbuf(stdout, NULL, _IONBF, 0);
    p->size = (size_t)sprintf(p->buffer, "row,label,score\n");
    dx_status status =
        dx_predict_file(model, call->arguments[1], call->options, print_scores, p, error);
    /* Whoever misses the exit status must not take a part for the whole. */
    if (status != DX_OK && p->printed)
        p->size += (size_t)sprintf(p->buffer + p->size, "incomplete: dendrix stopped here\n");
    if (status == DX_OK || p->printed)
        flush(p);
    return status;
}

static dx_status predict(const cli_call *call, const dx_model *model, dx_error *error)
{
    printer p = {.threshold = dx_model_threshold(model)};
    for (size_t i = 0; i < 2; i++)
        p.labels[i] = label_field(model, i, &p.label_sizes[i]);
    p.buffer = malloc(BUFFER + p.label_sizes[0] + p.label_sizes[1] + LONGEST_NUMBERS);
    dx_status status = p.buffer && p.labels[0] && p.labels[1]
                           ? print_verdicts(call, model, &p, error)
                           : cli_fail(error, DX_NO_MEMORY, "out of memory");
    free(p.buffer);
    free(p.labels[0]);
    free(p.labels[1]);
    return status;
}

static dx_status run(const cli_call *call, dx_error *error)
{
    cli_prefer_huge_pages();
    dx_model *model = NULL;
    dx_status status = dx_model_load(call->arguments[0], &model, error);
    if (status == DX_OK)
        status = cli_value(call, "by-antigen") ? cli_predict_antigens(call, model, error)
                                               : predict(call, model, error);
    dx_model_free(model);
    return status;
}

const cli_command cli_predict = {
    .name = "predict",
    .usage = "MODEL FILE",
    .summary = "Print a verdict and a score for each row, as CSV",
    .examples = "  dendrix predict model.json new.csv > verdicts.csv\n"
                "  cat new.csv | dendrix predict model.json -\n",
    .least_arguments = 2,
    .most_arguments = 2,
    .purposes = DX_FOR_READING,
    .flags = {{"by-antigen", NULL,
               "Print MCAV and K-alpha for each antigen (classic, deterministic)"}},
    .run = run};
