/* From runs to figures, tests and a verdict. */
#include "base/number.h"
#include "study/study.h"

/* In a test, an undefined measure counts as 0, as it does in training. */
static double or_zero(double value) { return isnan(value) ? 0 : value; }

/* Equal means that were summed in different orders must tie. */
static double rounded(double value) { return round(value * 1e12) / 1e12; }

static void quote(dx_entry *entry, const json_t *figures)
{
    entry->scored = figures != NULL;
    for (dx_measure measure = 0; measure < DX_MEASURE_COUNT; measure++) {
        const json_t *percent = json_object_get(figures, dx_measure_named(measure)->key);
        entry->figures[measure] = percent ? rounded(json_number_value(percent) / 100) : NAN;
        entry->spreads[measure] = (dx_spread){0, entry->figures[measure], NAN};
    }
}

static void sum_up(dx_entry *entry, dx_protocol protocol, dx_measure ranked, double *values)
{
    const dx_run_result *best = &entry->runs[0].result;
    for (size_t i = 1; i < entry->run_count; i++)
        if (dx_run_measure(&entry->runs[i].result, ranked) > or_zero(dx_run_measure(best, ranked)))
            best = &entry->runs[i].result;
    entry->scored = true;
    for (dx_measure measure = 0; measure < DX_MEASURE_COUNT; measure++) {
        for (size_t i = 0; i < entry->run_count; i++)
            values[i] = dx_run_measure(&entry->runs[i].result, measure);
        dx_spread *spread = &entry->spreads[measure];
        *spread = dx_spread_of(values, entry->run_count);
        spread->mean = rounded(spread->mean);
        bool of_best = protocol == DX_SORTED && measure < DX_MEASURE_BASELINE;
        entry->figures[measure] = of_best ? dx_run_measure(best, measure) : spread->mean;
    }
}

bool dx_set_complete(const dx_study *study, const dx_study_set *set, dx_protocol protocol)
{
    for (size_t i = study->starts[protocol]; i < study->starts[protocol + 1]; i++)
        if (!set->entries[i].scored ||
            (protocol == DX_PUBLISHED && isnan(set->entries[i].figures[study->measure])))
            return false;
    return true;
}

/* ---- Tests ---- */

/* One protocol's contenders, and their paired scores: a row for each run or each data set. */
typedef struct field {
    dx_study *study;
    size_t first, count;
    double *scores, *differences;
    size_t rows;
    double test_to_train; /* NaN when the rows are data sets */
    bool one_split;       /* every run scores the same rows */
} field;

static dx_pair test_pair(const field *f, size_t a, size_t b)
{
    for (size_t row = 0; row < f->rows; row++)
        f->differences[row] = f->scores[row * f->count + a] - f->scores[row * f->count + b];
    dx_pair pair = {f->first + a, f->first + b, dx_spread_of(f->differences, f->rows).mean};
    if (isnan(f->test_to_train))
        pair.test = dx_wilcoxon(f->differences, f->rows);
    else
        pair.test = dx_corrected_t(f->differences, f->rows, f->test_to_train);
    /* Repeats that never vary are one observation, however many there are. */
    if (f->one_split && isinf(pair.test.statistic))
        pair.test.p = NAN;
    pair.ahead = pair.test.favours_first ? pair.first : pair.second;
    return pair;
}

static void test_pairs(const field *f, dx_contest *contest)
{
    size_t count = f->count * (f->count - 1) / 2;
    dx_pair *pairs = dx_new(&f->study->arena, dx_pair, count);
    double *p = dx_new(&f->study->arena, double, 2 * count);
    if (f->study->arena.failed)
        return;
    contest->pairs = pairs;
    for (size_t a = 0; a < f->count; a++) {
        for (size_t b = a + 1; b < f->count; b++) {
            pairs[contest->pair_count] = test_pair(f, a, b);
            p[contest->pair_count] = pairs[contest->pair_count].test.p;
            contest->pair_count++;
        }
    }
    dx_holm(p, count, p + count);
    for (size_t i = 0; i < count; i++)
        pairs[i].adjusted_p = p[count + i];
}

static bool is_decisive(const dx_contest *contest, const dx_pair *pair)
{
    /* With three or more contenders, pairs count only once Friedman's test finds any difference. */
    bool gated = contest->mean_ranks && contest->pair_count > 1;
    return pair->adjusted_p < DX_SIGNIFICANT && (!gated || contest->friedman.p < DX_SIGNIFICANT);
}

bool dx_contest_separates(const dx_contest *contest, size_t one, size_t other)
{
    for (size_t i = 0; i < contest->pair_count; i++) {
        const dx_pair *pair = &contest->pairs[i];
        if (pair->first == dx_min(one, other) && pair->second == dx_max(one, other))
            return is_decisive(contest, pair);
    }
    return false;
}

/* Returns how many others `contender` beats, and lists them in `names`. */
static size_t list_beaten(dx_study *study, const dx_contest *contest, size_t contender,
                          const char **names)
{
    size_t beaten = 0;
    for (size_t i = 0; i < contest->pair_count; i++) {
        const dx_pair *pair = &contest->pairs[i];
        if (pair->ahead != contender || !is_decisive(contest, pair))
            continue;
        const char *loser = study->contenders[pair->first + pair->second - contender].name;
        *names = beaten++ ? dx_phrase(&study->arena, "%s, %s", *names, loser) : loser;
    }
    return beaten;
}

static const char *p_value(dx_arena *arena, double p)
{
    return p < 0.001 ? "p < 0.001" : dx_phrase(arena, "p = %s", dx_significant(p, 2).text);
}

static const char *evidence(const field *f, const dx_contest *contest)
{
    dx_arena *arena = &f->study->arena;
    const char *test = contest->mean_ranks
                           ? dx_phrase(arena, "Wilcoxon test on %zu data sets", f->rows)
                           : dx_phrase(arena, "corrected resampled t-test on %zu runs", f->rows);
    if (contest->pair_count == 1 && isnan(contest->pairs[0].test.p))
        return "the runs do not vary, so there is nothing to test";
    if (contest->pair_count == 1)
        return dx_phrase(arena, "%s, %s", test, p_value(arena, contest->pairs[0].test.p));
    if (contest->mean_ranks)
        test = dx_phrase(arena, "Friedman %s; %s", p_value(arena, contest->friedman.p), test);
    return dx_phrase(arena, "%s with Holm's correction, at the 5%% level", test);
}

/* Wilcoxon's smallest p on n data sets is 2 / 2^n, which Holm multiplies by the number of pairs. */
static const char *why_nobody_won(const field *f, const dx_contest *contest)
{
    size_t needed = (size_t)log2(2 * (double)contest->pair_count / DX_SIGNIFICANT) + 1;
    if (!contest->mean_ranks || f->rows >= needed)
        return "no two contenders differ significantly";
    return dx_phrase(&f->study->arena,
                     "telling %zu contenders apart by rank takes at least %zu data sets", f->count,
                     needed);
}

static void give_verdict(const field *f, dx_contest *contest)
{
    dx_study *study = f->study;
    dx_arena *arena = &study->arena;
    const char *found = NULL;
    for (size_t contender = f->first; contender < f->first + f->count; contender++) {
        const char *losers = NULL;
        size_t beaten = list_beaten(study, contest, contender, &losers);
        if (beaten == f->count - 1)
            contest->winner = contender;
        if (beaten > 0)
            found = dx_phrase(arena, "%s%s%s beats %s", found ? found : "", found ? "; " : "",
                              study->contenders[contender].name, losers);
    }
    const char *outcome = "No winner";
    if (contest->winner != DX_NOBODY)
        outcome = dx_phrase(arena, "The winner is %s", study->contenders[contest->winner].name);
    found = found ? found : why_nobody_won(f, contest);
    contest->verdict = dx_phrase(arena, "%s: %s (%s).", outcome, found, evidence(f, contest));
}

static void judge_set(field f, const dx_study_set *set, dx_contest *contest)
{
    const dx_entry *entries = set->entries + f.first;
    f.one_split = set->test_rows > 0;
    double tested = 0;
    double trained = 0;
    for (size_t run = 0; run < entries->run_count; run++) {
        const dx_run_result *result = &entries->runs[run].result;
        if (dx_total(result->counts) == 0)
            continue; /* a stretch of a stream with no labels */
        tested += dx_total(result->counts);
        trained += result->training_rows;
        for (size_t i = 0; i < f.count; i++)
            f.scores[f.rows * f.count + i] =
                or_zero(dx_run_measure(&entries[i].runs[run].result, f.study->measure));
        f.rows++;
    }
    if (f.rows == 0)
        return;
    f.test_to_train = tested / trained;
    test_pairs(&f, contest);
    give_verdict(&f, contest);
}

static void judge_across_sets(field f, dx_protocol protocol, dx_contest *contest)
{
    dx_study *study = f.study;
    for (const dx_study_set *set = study->sets; set < study->sets + study->set_count; set++) {
        if (!dx_set_complete(study, set, protocol))
            continue;
        for (size_t i = 0; i < f.count; i++)
            f.scores[f.rows * f.count + i] =
                or_zero(set->entries[f.first + i].figures[study->measure]);
        f.rows++;
    }
    contest->sets = f.rows;
    contest->mean_ranks = dx_new(&study->arena, double, study->contender_count);
    if (!contest->mean_ranks)
        return;
    contest->friedman = dx_friedman(f.scores, f.rows, f.count, contest->mean_ranks + f.first);
    test_pairs(&f, contest);
    give_verdict(&f, contest);
}

static void judge_protocol(dx_study *study, dx_protocol protocol, double *scratch, size_t most_rows)
{
    size_t first = study->starts[protocol];
    field f = {study, first, study->starts[protocol + 1] - first, scratch + most_rows, scratch,
               0,     NAN};
    dx_contest *overall = &study->contests[protocol];
    *overall = (dx_contest){.winner = DX_NOBODY};
    size_t complete = 0;
    for (dx_study_set *set = study->sets; set < study->sets + study->set_count; set++) {
        dx_contest *contest = &set->contests[protocol];
        *contest = (dx_contest){.winner = DX_NOBODY};
        if (f.count < 2 || !dx_set_complete(study, set, protocol))
            continue;
        contest->sets = 1;
        /* The t-test is about held-out rows, which the other protocols lack. */
        if (protocol >= DX_CLASS_ORDER)
            judge_set(f, set, contest);
        *overall = *contest;
        complete++;
    }
    if (complete > 1) {
        *overall = (dx_contest){.winner = DX_NOBODY};
        judge_across_sets(f, protocol, overall);
    }
}

dx_status dx_study_judge(dx_study *study, dx_error *error)
{
    size_t most_rows = study->set_count;
    for (size_t i = 0; i < study->set_count; i++)
        for (size_t j = 0; j < study->contender_count; j++)
            most_rows = dx_max(most_rows, study->sets[i].entries[j].run_count);
    double *scratch = dx_new(&study->arena, double, (most_rows * (study->contender_count + 1)));
    if (!scratch)
        return dx_no_memory(error);
    for (dx_study_set *set = study->sets; set < study->sets + study->set_count; set++) {
        for (size_t i = 0; i < study->contender_count; i++) {
            const dx_contender *contender = &study->contenders[i];
            dx_entry *entry = &set->entries[i];
            bool quoted = contender->protocol == DX_PUBLISHED;
            quote(entry, quoted ? json_object_get(set->published, contender->optimiser) : NULL);
            if (entry->run_count > 0 && !entry->problem)
                sum_up(entry, contender->protocol, study->measure, scratch);
        }
    }
    for (dx_protocol protocol = 0; protocol < DX_PROTOCOL_COUNT; protocol++)
        judge_protocol(study, protocol, scratch, most_rows);
    return study->arena.failed ? dx_no_memory(error) : DX_OK;
}
