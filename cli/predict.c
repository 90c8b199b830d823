#include "cli.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SIGNIFICANT 1e14 /* scores are printed to fifteen significant digits */

typedef struct printer {
    double threshold;
    char *labels[2];
    size_t label_sizes[2];
    bool started;
    char *buffer;
    size_t capacity;
} printer;

/* Writes `value` in `width` digits, or in as few as it takes if `width` is 0. */
static char *put_digits(char *out, uint64_t value, size_t width)
{
    if (width == 0)
        for (uint64_t rest = value; rest > 0 || width == 0; rest /= 10)
            width++;
    char *at = out + width;
    for (; at - out >= 4; value /= 10000) { /* in fours, since each division waits for the last */
        unsigned four = (unsigned)(value % 10000);
        *--at = (char)('0' + four % 10);
        *--at = (char)('0' + four / 10 % 10);
        *--at = (char)('0' + four / 100 % 10);
        *--at = (char)('0' + four / 1000);
    }
    for (; at > out; value /= 10)
        *--at = (char)('0' + value % 10);
    return out + width;
}

/* Like "%.15g", at a tenth of the cost for the scores that are usual. */
static char *put_score(char *out, double score)
{
    if (score == 0 || score == 1)
        return put_digits(out, (uint64_t)score, 1);
    if (!(score > 1e-8 && score < 1 - 1e-14))
        return out + sprintf(out, "%.15g", score);
    size_t decimals = 15;
    double scale = 10 * SIGNIFICANT;
    for (; score * scale < SIGNIFICANT; scale *= 10) /* NOLINT: powers of ten to 1e22 are exact */
        decimals++;
    *out++ = '0';
    *out++ = '.';
    /* The product is rounded, so fma recovers what lies beyond its whole part. */
    double whole = floor(score * scale);
    double beyond = fma(score, scale, -whole);
    uint64_t digits = (uint64_t)whole;
    out = put_digits(out, digits + (beyond > 0.5 || (beyond == 0.5 && digits % 2)), decimals);
    while (out[-1] == '0')
        out--;
    return out;
}

/* The header waits for the first rows, so that a file that cannot be read prints nothing. */
static void start(printer *p)
{
    cli_clear_progress();
    if (!p->started)
        fputs("row,label,score\n", stdout);
    p->started = true;
}

static bool print_scores(void *user, size_t first_row, const double *scores, size_t count)
{
    printer *p = user;
    start(p);
    char *out = p->buffer;
    for (size_t i = 0; i < count; i++) {
        bool anomalous = scores[i] > p->threshold;
        out = put_digits(out, first_row + i + 1, 0);
        *out++ = ',';
        out = mempcpy(out, p->labels[anomalous], p->label_sizes[anomalous]);
        *out++ = ',';
        out = put_score(out, scores[i]);
        *out++ = '\n';
        if (i + 1 == count || (size_t)(out - p->buffer) >= p->capacity) {
            fwrite(p->buffer, 1, (size_t)(out - p->buffer), stdout);
            out = p->buffer;
        }
    }
    return fflush(stdout) == 0 && !cli_stop_signal;
}

static dx_status predict(const cli_call *call, const dx_model *model, dx_error *error)
{
    printer p = {.threshold = dx_model_threshold(model), .capacity = 1 << 16};
    for (size_t i = 0; i < 2; i++) {
        p.labels[i] = cli_csv_field(dx_model_label(model, i));
        p.label_sizes[i] = p.labels[i] ? strlen(p.labels[i]) : 0;
    }
    p.buffer =
        malloc(p.capacity + p.label_sizes[0] + p.label_sizes[1] + 64); /* and one line more */
    dx_status status =
        p.buffer && p.labels[0] && p.labels[1]
            ? dx_predict_file(model, call->arguments[1], call->options, print_scores, &p, error)
            : cli_fail(error, DX_NO_MEMORY, "out of memory");
    if (status == DX_OK)
        start(&p);
    free(p.buffer);
    free(p.labels[0]);
    free(p.labels[1]);
    return status;
}

static dx_status run(const cli_call *call, dx_error *error)
{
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
