/* Tuning the cells: the weights of evidence and danger, the bias and the lifespan. Every candidate
 * is judged by running the detector's own cells over held-out signals, in order of arrival. */
#include "base/maths.h"
#include "metrics/threshold.h"
#include "signals/stream/fit.h"

#include <math.h>
#include <string.h>

/* A search on a long stream runs over some of its stretches. */
#define STRETCH 2048
#define STRETCHES_A_KIND 12
#define BIASES 13
/* A less plain candidate must gain this much, and a share of what is left to gain. */
#define MARGIN 0.002
#define LIFESPAN_SHARE 0.02
#define MIX_SHARE 0.15
#define SEARCH_ITERATIONS 10
#define DEFAULT_FALSE_ALARMS 0.01

/* The plainest come first. */
static const float mixes[][2] = {{1, 0}, {0, 1}, {1, 0.5F}, {1, 1}, {0.5F, 1}};
static const float lifespans[] = {0, 2, 4, 8, 16};

/* The optimiser sees the earlier rows, and its result must win on the later ones. */
enum { EARLIER, LATER };

typedef struct verdicts {
    dx_confusion counts[2];
} verdicts;

typedef struct tuner {
    const dx_stream_fit *fit;
    dx_objective objective;
    dx_detector detector;
    dx_stream_memory *memories; /* [worker] */
    float *stretch_weights;     /* 0 for a stretch that a search passes over */
    size_t later;               /* the first of the later rows */
    float *k, *weights[2];      /* for each row; a weight is 0 in the other class */
    dx_pooling *candidates;     /* a batch, and what each gave */
    verdicts *results;
    dx_arena arena;
} tuner;

static void count_verdict(const tuner *t, size_t row, bool anomalous, float scale, verdicts *into)
{
    dx_confusion *counts = &into->counts[row >= t->later];
    *(anomalous ? &counts->tp : &counts->fn) += scale * t->weights[DX_ANOMALY][row];
    *(anomalous ? &counts->fp : &counts->tn) += scale * t->weights[DX_NORMAL][row];
}

/* Runs rows `first` to `end`, and leaves none waiting. `pooled` may be NULL. */
static void run_rows(const tuner *t, const dx_detector *detector, const dx_stream_memory *memory,
                     size_t first, size_t end, float scale, verdicts *into, float *pooled)
{
    const dx_stream_fit *fit = t->fit;
    memory->site->pushed = first;
    for (size_t row = first; row <= end; row++) {
        if (row < end) {
            memory->site->clock.now = fit->timeline->clock[row];
            dx_detector_pool(detector, memory, fit->timeline->visits[row],
                             dx_pooling_k(&detector->pooling, fit->logits[row], fit->dangers[row]));
        } else {
            dx_detector_flush(detector, memory);
        }
        for (dx_outcome outcome; dx_detector_pull(memory, &outcome);) {
            count_verdict(t, outcome.record, outcome.anomalous, scale, into);
            if (pooled)
                pooled[outcome.record] = outcome.pooled;
        }
    }
}

static dx_detector start_run(const tuner *t, const dx_pooling *pooling, size_t worker)
{
    dx_detector detector = t->detector;
    detector.pooling = *pooling;
    memset(t->memories[worker].antigens, 0, t->fit->timeline->antigens * sizeof(dx_antigen));
    return detector;
}

static dx_confusion both(verdicts v)
{
    const dx_confusion *c = v.counts;
    return (dx_confusion){c[0].tp + c[1].tp, c[0].fp + c[1].fp, c[0].tn + c[1].tn,
                          c[0].fn + c[1].fn};
}

static dx_confusion run_all(const tuner *t, const dx_pooling *pooling, float *pooled)
{
    dx_detector detector = start_run(t, pooling, 0);
    verdicts result = {0};
    run_rows(t, &detector, &t->memories[0], 0, t->fit->rows, 1, &result, pooled);
    return both(result);
}

static void run_candidate(void *context, size_t index, size_t worker)
{
    const tuner *t = context;
    dx_detector detector = start_run(t, &t->candidates[index], worker);
    size_t rows = t->fit->rows;
    verdicts result = {0};
    for (size_t first = 0, end = 0; first < rows; first = end) {
        float weight = t->stretch_weights[first / STRETCH];
        while (end < rows && t->stretch_weights[end / STRETCH] == weight)
            end = dx_min(end + STRETCH, rows);
        if (weight > 0)
            run_rows(t, &detector, &t->memories[worker], first, end, weight, &result, NULL);
    }
    t->results[index] = result;
}

/* Stretches with anomalies and those without are thinned apart, so that rare ones stay. */
static void choose_stretches(const tuner *t)
{
    size_t rows = t->fit->rows;
    size_t count = dx_divide_up(rows, STRETCH);
    float *weights = t->stretch_weights;
    size_t totals[2] = {0, 0};
    for (size_t i = 0; i < count; i++) {
        size_t size = dx_min(STRETCH, rows - i * STRETCH);
        bool eventful = memchr(t->fit->training->classes + i * STRETCH, DX_ANOMALY, size) != NULL;
        weights[i] = eventful;
        totals[eventful]++;
    }
    size_t seen[2] = {0, 0};
    for (size_t i = 0; i < count; i++) {
        bool kind = weights[i] > 0;
        size_t stride = dx_divide_up(totals[kind], STRETCHES_A_KIND);
        weights[i] = seen[kind]++ % stride == 0 ? (float)stride : 0;
    }
}

static dx_pooling make_pooling(const tuner *t, double evidence, double danger, double bias,
                               double lifespan)
{
    return (dx_pooling){.evidence_weight = (float)fmin(fabs(evidence), 100),
                        .danger_weight = (float)fmin(fabs(danger), 100),
                        .bias = dx_clamp((float)bias, 1e4F),
                        .lifespan = dx_on_grid((float)fmin(fmax(lifespan, 0), 100)),
                        .memory = t->fit->timeline->memory};
}

static void fill_k(const tuner *t, const dx_pooling *pooling)
{
    for (size_t i = 0; i < t->fit->rows; i++)
        t->k[i] = dx_pooling_k(pooling, t->fit->logits[i], t->fit->dangers[i]);
}

static double mean_k(const tuner *t, int of_class)
{
    double sum = 0;
    double weight = 0;
    for (size_t i = 0; i < t->fit->rows; i++) {
        sum += (double)t->weights[of_class][i] * t->k[i];
        weight += t->weights[of_class][i];
    }
    return sum / weight;
}

/* The best bias for one mix and lifespan, from a range that covers both classes' means and the
 * best threshold for single rows. Each is averaged with its neighbours, so a plateau beats a peak.
 */
static double scan_biases(const tuner *t, dx_pooling *pooling, double low, double high)
{
    for (size_t i = 0; i < BIASES; i++) {
        t->candidates[i] = *pooling;
        t->candidates[i].bias = (float)-(low + (high - low) * (double)i / (BIASES - 1));
    }
    dx_team_run(t->fit->training->team, BIASES, run_candidate, (void *)t);
    double values[BIASES];
    for (size_t i = 0; i < BIASES; i++)
        values[i] = dx_objective_value(&t->objective, both(t->results[i]));
    double best = -INFINITY;
    double value = 0;
    for (size_t i = 0; i < BIASES; i++) {
        double smooth = values[i ? i - 1 : 0] + 6 * values[i] + values[dx_min(i + 1, BIASES - 1)];
        if (smooth > best) {
            best = smooth;
            value = values[i];
            *pooling = t->candidates[i];
        }
    }
    return value;
}

static bool wins(double value, double rival, double share)
{
    return value > rival + MARGIN + share * (1 - rival);
}

static dx_status scan_mix(const tuner *t, const float *mix, dx_pooling *best, double *best_value,
                          dx_error *error)
{
    dx_pooling pooling = make_pooling(t, mix[0], mix[1], 0, 0);
    fill_k(t, &pooling);
    dx_weighed_scores rows = {t->fit->rows, t->k, t->weights[DX_NORMAL], t->weights[DX_ANOMALY]};
    double alone = 0;
    DX_TRY(dx_threshold_for_objective(&rows, &t->objective, &alone, error));
    alone = dx_clamp((float)alone, 1000);
    double means[2] = {mean_k(t, DX_NORMAL), mean_k(t, DX_ANOMALY)};
    for (size_t i = 0; i < DX_COUNT(lifespans); i++) {
        pooling.lifespan = lifespans[i];
        double value = i == 0
                           ? scan_biases(t, &pooling, alone, alone)
                           : scan_biases(t, &pooling, fmin(alone, means[0]), fmax(alone, means[1]));
        if (i == 0 || wins(value, *best_value, LIFESPAN_SHARE)) {
            *best_value = value;
            *best = pooling;
        }
    }
    return DX_OK;
}

static void score_batch(void *user, const double *candidates, size_t count, double *fitness)
{
    const tuner *t = user;
    for (size_t first = 0; first < count; first += BIASES) {
        size_t part = dx_min(BIASES, count - first);
        for (size_t i = 0; i < part; i++) {
            const double *x = candidates + 4 * (first + i);
            t->candidates[i] =
                make_pooling(t, t->detector.pooling.evidence_weight > 0 ? x[0] : 0,
                             t->detector.pooling.danger_weight > 0 ? x[1] : 0, x[2], x[3]);
        }
        dx_team_run(t->fit->training->team, part, run_candidate, user);
        for (size_t i = 0; i < part; i++)
            fitness[first + i] = dx_objective_value(&t->objective, t->results[i].counts[EARLIER]);
    }
}

/* Refines the detector's pooling. A signal that the scan left out stays out. */
static dx_status optimise(tuner *t, dx_fitted *fitted, dx_error *error)
{
    const dx_options *options = t->fit->training->options;
    dx_search_plan plan = dx_search_plan_from_options(options);
    if (!plan.optimiser)
        return DX_OK;
    if (!plan.budget_given)
        plan.iterations = SEARCH_ITERATIONS;
    const dx_pooling start = t->detector.pooling;
    double centre[4] = {start.evidence_weight, start.danger_weight, start.bias, start.lifespan};
    double spread[4] = {0.02 + centre[0] / 8, 0.02 + centre[1] / 8, 0.5, 1 + centre[3] / 2};
    dx_problem problem = {4, centre, spread, score_batch, t};
    double rivals[2][4];
    memcpy(rivals[0], centre, sizeof centre);
    DX_TRY(dx_search(&problem, NULL, &plan, options, rivals[1], &fitted->search, error));
    double fitness[2];
    score_batch(t, (const double *)rivals, 2, fitness);
    double later[2];
    for (int i = 0; i < 2; i++)
        later[i] = dx_objective_value(&t->objective, t->results[i].counts[LATER]);
    fitted->search_discarded = !(fitness[1] > fitness[0] && wins(later[1], later[0], MIX_SHARE));
    if (!fitted->search_discarded)
        t->detector.pooling = t->candidates[1];
    return DX_OK;
}

/* The later rows hold the last quarter of the anomalies. */
static size_t first_later_row(const tuner *t)
{
    const uint8_t *classes = t->fit->training->classes;
    size_t anomalies = 0;
    for (size_t i = 0; i < t->fit->rows; i++)
        anomalies += classes[i] == DX_ANOMALY;
    size_t row = t->fit->rows;
    for (size_t seen = 0; row > 0 && 4 * seen < anomalies;)
        seen += classes[--row] == DX_ANOMALY;
    return row;
}

static dx_status tune_with_labels(tuner *t, dx_fitted *fitted, dx_error *error)
{
    t->later = first_later_row(t);
    choose_stretches(t);
    double best = 0;
    for (size_t i = 0; i < DX_COUNT(mixes); i++) {
        bool has_scorer = t->detector.scorer != NULL;
        if ((mixes[i][0] > 0 && !has_scorer && i > 0) || (mixes[i][1] > 0 && !t->fit->has_gauges))
            continue;
        DX_TRY(dx_progress(t->fit->training->options, "tuning cells", -1, error));
        dx_pooling pooling;
        double value = 0;
        DX_TRY(scan_mix(t, mixes[i], &pooling, &value, error));
        bool blended = mixes[i][0] > 0 && mixes[i][1] > 0;
        if (i == 0 || wins(value, best, blended ? MIX_SHARE : 0)) {
            best = value;
            t->detector.pooling = pooling;
        }
    }
    return optimise(t, fitted, error);
}

/* The highest bias that flags at most `rate` of the normal rows, by bisection. */
static void bias_for_false_alarms(const tuner *t, dx_pooling *pooling, double rate)
{
    pooling->bias = 0;
    fill_k(t, pooling);
    float low = INFINITY;
    float high = -INFINITY;
    for (size_t i = 0; i < t->fit->rows; i++) {
        low = fminf(low, -t->k[i] - 1.0F / DX_GRID);
        high = fmaxf(high, -t->k[i]);
    }
    for (int step = 0; step < 24 && high - low > 1.0F / DX_GRID; step++) {
        pooling->bias = (low + high) / 2;
        dx_confusion counts = run_all(t, pooling, NULL);
        *(counts.fp > rate * (counts.fp + counts.tn) ? &high : &low) = pooling->bias;
    }
    pooling->bias = low;
}

/* The distance from the median to the top hundredth. */
static float upper_range(const float *values, size_t rows)
{
    dx_summary summary;
    dx_summarise(&summary, values, rows);
    return dx_quantile(&summary, 0.99) - dx_quantile(&summary, 0.5);
}

/* With no anomalies to learn from, the scorer's range is matched to the gauges', less so the fewer
 * features it reads, and an antigen is presumed normal. The lifespan is the longest whose threshold
 * stays clear of the usual rows: any nearer, and a slight shift would flood the stream. */
static void tune_on_normal_rows(tuner *t, double rate)
{
    static const float choices[] = {6, 3, 1.5F, 0};
    const float usual_range = 2.5F; /* of the highest of some tens of gauges */
    const dx_stream_fit *fit = t->fit;
    size_t scored = 0;
    for (size_t i = 0; i < fit->features; i++)
        scored += fit->as_it_is[i];
    float share = sqrtf((float)scored / (float)fit->features);
    float weight = share * usual_range / fmaxf(upper_range(fit->logits, fit->rows), usual_range);
    dx_pooling *pooling = &t->detector.pooling;
    for (size_t i = 0; i < DX_COUNT(choices); i++) {
        *pooling = make_pooling(t, t->detector.scorer ? weight : 0, fit->has_gauges, 0, choices[i]);
        pooling->first_context = -pooling->lifespan;
        bias_for_false_alarms(t, pooling, rate);
        dx_summary summary;
        dx_summarise(&summary, t->k, fit->rows);
        if (choices[i] > 0)
            pooling->bias = fminf(pooling->bias, -dx_quantile(&summary, 0.7));
        dx_confusion counts = run_all(t, pooling, NULL);
        if (counts.fp >= rate / 2 * (counts.fp + counts.tn))
            return;
    }
}

/* Platt scaling by damped Newton steps. The ridge pulls the slope towards `usual_slope`. */
static void calibrate(const tuner *t, const float *pooled, dx_stream_model *model)
{
    const double usual_slope = 1 / (1.0 + t->detector.pooling.lifespan);
    size_t picks = dx_min(t->fit->rows, 1 << 16);
    model->slope = usual_slope;
    model->offset = 0;
    for (int step = 0; t->fit->training->classes && step < 20; step++) {
        double g[2] = {usual_slope - model->slope, -model->offset};
        double h[3] = {1, 0, 1};
        for (size_t pick = 0; pick < picks; pick++) {
            size_t i = dx_spread_pick(pick, picks, t->fit->rows);
            double p = dx_stream_score(model, pooled[i]);
            double weight = t->weights[DX_NORMAL][i] + t->weights[DX_ANOMALY][i];
            double miss = t->weights[DX_ANOMALY][i] - weight * p;
            double bend = weight * p * (1 - p);
            g[0] += miss * pooled[i];
            g[1] += miss;
            h[0] += bend * pooled[i] * pooled[i];
            h[1] += bend * pooled[i];
            h[2] += bend;
        }
        double determinant = h[0] * h[2] - h[1] * h[1];
        double change[2] = {(h[2] * g[0] - h[1] * g[1]) / determinant,
                            (h[0] * g[1] - h[1] * g[0]) / determinant};
        double size = fmax(1, fmax(2 * fabs(change[0]) / model->slope, fabs(change[1])));
        model->slope = fmax(model->slope + change[0] / size, DX_LEAST_SLOPE);
        model->offset = dx_clamp((float)(model->offset + change[1] / size), DX_MOST_OFFSET);
    }
}

/* Weights get a mean of 1. Returns the share of anomalies. */
static double weigh_rows(const tuner *t)
{
    const dx_training *training = t->fit->training;
    double rows = (double)t->fit->rows;
    double total = training->weights ? 0 : rows;
    for (size_t i = 0; training->weights && i < t->fit->rows; i++)
        total += training->weights[i];
    double anomalies = 0;
    for (size_t i = 0; i < t->fit->rows; i++) {
        bool anomalous = training->classes && training->classes[i] == DX_ANOMALY;
        t->weights[anomalous][i] =
            training->weights ? (float)(training->weights[i] / total * rows) : 1;
        anomalies += t->weights[DX_ANOMALY][i];
    }
    return anomalies / rows;
}

static bool allocate(tuner *t)
{
    const dx_stream_fit *fit = t->fit;
    size_t workers = dx_team_size(fit->training->team);
    dx_detector bare = {.order = t->detector.order};
    bare.order.has_peers = false;
    t->memories = dx_new(&t->arena, dx_stream_memory, workers);
    for (size_t i = 0; t->memories && i < workers; i++)
        t->memories[i] = dx_stream_memory_new(&bare, fit->timeline->antigens, &t->arena);
    t->stretch_weights = dx_new(&t->arena, float, dx_divide_up(fit->rows, STRETCH));
    t->k = dx_new(&t->arena, float, fit->rows);
    t->weights[DX_NORMAL] = dx_new(&t->arena, float, fit->rows);
    t->weights[DX_ANOMALY] = dx_new(&t->arena, float, fit->rows);
    t->candidates = dx_new(&t->arena, dx_pooling, BIASES);
    t->results = dx_new(&t->arena, verdicts, BIASES);
    return !t->arena.failed;
}

static dx_status tune(tuner *t, dx_stream_fit *fit, dx_stream_model *model, dx_fitted *fitted,
                      dx_error *error)
{
    const dx_training *training = t->fit->training;
    if (!allocate(t))
        return dx_no_memory(error);
    dx_objective_kind preset = weigh_rows(t) < 0.2 ? DX_F_MEASURE : DX_ACCURACY;
    DX_TRY(dx_objective_from_options(training->options, preset, &t->objective, error));
    double rate = t->objective.false_alarms;
    if (training->classes) {
        DX_TRY(tune_with_labels(t, fitted, error));
        if (!isnan(rate))
            bias_for_false_alarms(t, &t->detector.pooling, rate);
    } else {
        tune_on_normal_rows(t, isnan(rate) ? DEFAULT_FALSE_ALARMS : rate);
    }
    model->detector.pooling = t->detector.pooling;
    fit->objective = t->objective;
    fit->later = t->later;
    float *pooled = t->k;
    run_all(t, &t->detector.pooling, pooled);
    calibrate(t, pooled, model);
    for (size_t i = 0; i < t->fit->rows; i++)
        training->held_out_scores[i] = dx_stream_score(model, pooled[i]);
    return DX_OK;
}

dx_status dx_tune_cells(dx_stream_fit *fit, dx_stream_model *model, dx_fitted *fitted,
                        dx_error *error)
{
    tuner t = {.fit = fit, .detector = model->detector};
    t.detector.order = fit->timeline->order;
    dx_status status = tune(&t, fit, model, fitted, error);
    dx_arena_free(&t.arena);
    return status;
}
