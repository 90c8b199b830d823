#include "signals/learned/bins.h"

#include "base/sort.h"

#include <float.h>
#include <math.h>

#define MOST_SORTED ((size_t)8192)
#define MOST_LEVELS ((size_t)4096)
#define FEW_CATEGORIES 32 /* with more, one that is seen once is rare */
/* However rare a class is, it has this share of the say in where the cuts go. */
#define LEAST_CLASS_SHARE 0.2

/* The distinct values among the sorted rows. */
typedef struct spectrum {
    size_t count;
    bool has_missing;
    float *value;
    float *rows; /* how many of the sample's each stands for */
    float *say;  /* the same, with the rarer class counted up */
    uint64_t *keys;
    float *column, *frame_column; /* for dx_sample_read */
} spectrum;

typedef struct binning {
    const dx_sample *sample;
    const dx_fit_kernels *kernels;
    dx_binned *binned;
    uint32_t *sorted_rows; /* the rows whose values are sorted */
    size_t sorted_count;
    float class_rows[2], class_say[2]; /* of one sorted row */
    spectrum *spectra;                 /* for each worker */
    uint32_t **counts;                 /* for each feature that is a category */
} binning;

/* Takes evenly spaced rows of each class; the rarer may have half of the room. */
static void pick_sorted_rows(binning *b)
{
    const dx_sample *s = b->sample;
    size_t counts[2] = {s->rows - s->anomalous_rows, s->anomalous_rows};
    for (int c = 0; c < 2; c++) {
        size_t wanted = dx_min(counts[c], MOST_SORTED - dx_min(counts[!c], MOST_SORTED / 2));
        if (wanted == 0)
            continue;
        for (size_t row = 0, credit = 0; row < s->rows; row++) {
            credit += (s->target[row] > 0.5F) == (c == 1) ? wanted : 0;
            if (credit >= counts[c]) {
                credit -= counts[c];
                b->sorted_rows[b->sorted_count++] = (uint32_t)row;
            }
        }
        double say = fmax((double)counts[c], LEAST_CLASS_SHARE * (double)s->rows);
        b->class_rows[c] = (float)counts[c] / (float)wanted;
        b->class_say[c] = (float)(say / (double)wanted);
    }
}

static void find_spectrum(const binning *b, const float *values, spectrum *s)
{
    size_t present = 0;
    for (size_t i = 0; i < b->sorted_count; i++) {
        uint32_t row = b->sorted_rows[i];
        s->keys[present] = (uint64_t)dx_float_key(dx_within_range(values[row])) << 32 |
                           (b->sample->target[row] > 0.5F ? 1U : 0U);
        present += isnan(values[row]) ? 0U : 1U;
    }
    dx_sort_keys(s->keys, s->keys + present, present, 32);
    s->has_missing = present < b->sorted_count;
    s->count = 0;
    for (size_t i = 0; i < present; i++) {
        if (i == 0 || s->keys[i] >> 32 != s->keys[i - 1] >> 32) {
            s->value[s->count] = dx_key_float((uint32_t)(s->keys[i] >> 32));
            s->rows[s->count] = s->say[s->count] = 0;
            s->count++;
        }
        s->rows[s->count - 1] += b->class_rows[s->keys[i] & 1];
        s->say[s->count - 1] += b->class_say[s->keys[i] & 1];
    }
}

static double capped_sum(const float *values, size_t count, float cap)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i] < cap ? values[i] : cap;
    return sum;
}

static float between(float low, float high)
{
    float middle = low / 2 + high / 2;
    return middle >= low && middle < high ? middle : low;
}

/* Bins of equal say, where no one value fills more than a bin. If there are fewer bins than codes,
 * cuts repeat, so that codes always span the byte. Code 0 is missing. */
static void place_cuts(const spectrum *s, float *cuts)
{
    size_t reserved = s->has_missing ? DX_CODES_PER_BIN : 1;
    size_t room = DX_CUTS - reserved;
    float bin = s->count > room ? FLT_MAX : 0;
    for (int pass = 0; bin > 0 && pass < 4; pass++)
        bin = (float)(capped_sum(s->say, s->count, bin) / (double)room);
    float found[DX_CUTS];
    size_t count = 0;
    double filled = 0;
    for (size_t i = 0; i + 1 < s->count && count < room; i++) {
        filled += s->say[i] < bin ? s->say[i] : bin;
        if (filled >= bin * ((double)count + 0.75) || s->say[i + 1] >= bin)
            found[count++] = between(s->value[i], s->value[i + 1]);
    }
    for (size_t c = 0; c < DX_CUTS; c++)
        cuts[c] = c < reserved ? -FLT_MAX : count ? found[(c - reserved) * count / room] : FLT_MAX;
}

/* Knots are evenly spaced in rank, which is the mean of a value's rank among rows and among
 * distinct values: the first alone would spend every knot on a common value. */
static void place_knots(const spectrum *s, dx_binned *binned, double *ranks)
{
    double total = capped_sum(s->say, s->count, FLT_MAX);
    double gaps = (double)dx_max(s->count - 1, 1);
    double first = s->say[0] / total / 4;
    double last = 1 - s->say[s->count - 1] / total / 4;
    double below = 0;
    size_t next = 0;
    for (size_t i = 0; i < s->count && next < DX_KNOTS; i++) {
        double rank = ((below + s->say[i] / 2) / total + (double)i / gaps) / 2;
        below += s->say[i];
        double reach = (rank + (s->say[i] / total + 1 / gaps) / 4 - first) / (last - first);
        double due = (reach - 0.01) / 0.98 * (DX_KNOTS - 1);
        if (s->count > DX_KNOTS && due < (double)next && i + 1 < s->count)
            continue;
        ranks[binned->knot_count] = rank;
        binned->knots[binned->knot_count++] = s->value[i];
        next = s->count > DX_KNOTS ? dx_max(next, (size_t)fmax(due, 0)) + 1 : next + 1;
    }
    if (binned->knot_count == 1) { /* only whether it is missing varies */
        ranks[1] = ranks[0];
        binned->knots[binned->knot_count++] = nextafterf(binned->knots[0], INFINITY);
    }
    for (size_t k = binned->knot_count; k < DX_KNOTS; k++)
        binned->knots[k] = binned->knots[k - 1];
}

static void find_quantiles(const spectrum *s, float *quantiles)
{
    double total = capped_sum(s->rows, s->count, FLT_MAX);
    double reached = s->rows[0];
    for (size_t q = 0, i = 0; q < DX_QUANTILES; q++) {
        while (i + 1 < s->count && reached < total * (double)q / (DX_QUANTILES - 1))
            reached += s->rows[++i];
        quantiles[q] = s->value[i];
    }
}

static void bin_number(const binning *b, dx_binned *binned, spectrum *s)
{
    const dx_sample *sample = b->sample;
    const float *values = s->column;
    find_spectrum(b, values, s);
    if (s->count == 0)
        return;
    find_quantiles(s, binned->quantiles);
    binned->varies = s->count > 1 || s->has_missing;
    if (!binned->varies)
        return;
    double ranks[DX_KNOTS] = {0};
    place_cuts(s, binned->cuts);
    place_knots(s, binned, ranks);
    b->kernels->encode(values, sample->rows, binned->cuts, binned->codes);
    b->kernels->place(values, sample->rows, binned->knots, binned->knot_count, binned->positions);
    double density[DX_MISSING_POSITION + 1] = {0};
    for (size_t i = 0; i < b->sorted_count; i++) {
        uint32_t row = b->sorted_rows[i];
        density[binned->positions[row]] += b->class_rows[sample->target[row] > 0.5F];
    }
    dx_basis_build(binned->knots, ranks, binned->knot_count, density, &binned->basis);
}

static size_t count_at_least(const uint32_t *counts, size_t size, size_t least)
{
    size_t found = 0;
    for (size_t i = 0; i < size; i++)
        found += counts[i] >= least;
    return found;
}

static void bin_category(const binning *b, dx_binned *binned, const float *values)
{
    const size_t rows = b->sample->rows;
    const size_t size = binned->category_count;
    uint32_t *counts = b->counts[binned->feature];
    for (size_t row = 0; row < rows; row++)
        if (values[row] < (float)size)
            counts[(size_t)values[row]]++;
    size_t least = count_at_least(counts, size, 1) > FEW_CATEGORIES ? 2 : 1;
    while (count_at_least(counts, size, least) > MOST_LEVELS)
        least += least / 2;
    binned->level_count = DX_FIRST_LEVEL;
    for (size_t i = 0; i < size; i++)
        binned->level_of[i] = (uint16_t)(counts[i] < least ? DX_RARE_LEVEL : binned->level_count++);
    for (size_t row = 0; row < rows; row++) {
        binned->levels[row] = DX_RARE_LEVEL;
        if (isnan(values[row]))
            binned->levels[row] = DX_MISSING_LEVEL;
        if (values[row] < (float)size)
            binned->levels[row] = binned->level_of[(size_t)values[row]];
        binned->varies |= binned->levels[row] != binned->levels[0];
    }
}

static void bin_feature(void *context, size_t feature, size_t worker)
{
    const binning *b = context;
    spectrum *s = &b->spectra[worker];
    dx_sample_read(b->sample, feature, s->frame_column, s->column);
    if (b->binned[feature].levels)
        bin_category(b, &b->binned[feature], s->column);
    else
        bin_number(b, &b->binned[feature], s);
}

/* Either kind of feature takes two bytes a row. */
static void allocate(binning *b, const dx_schema *schema, dx_arena *arena, dx_arena *scratch)
{
    const size_t stride = dx_padded(b->sample->rows);
    uint16_t *memory = dx_new(arena, uint16_t, b->sample->features * stride);
    for (size_t i = 0; memory && i < b->sample->features; i++, memory += stride) {
        dx_binned *binned = &b->binned[i];
        binned->feature = (uint32_t)i;
        if (schema->features[i].kind == DX_CATEGORY) {
            binned->levels = memory;
            binned->category_count = schema->features[i].categories.count;
            binned->level_of = dx_new(arena, uint16_t, binned->category_count);
            b->counts[i] = dx_new(scratch, uint32_t, binned->category_count);
        } else {
            binned->codes = (uint8_t *)memory;
            binned->positions = binned->codes + stride;
        }
    }
}

dx_binned *dx_bin_features(const dx_sample *sample, const dx_schema *schema, dx_team *team,
                           dx_arena *arena)
{
    dx_arena scratch = {0};
    size_t room = dx_min(sample->rows, MOST_SORTED);
    binning b = {.sample = sample, .kernels = dx_fit_kernels_for(dx_team_isa(team))};
    b.binned = dx_new(arena, dx_binned, sample->features);
    b.sorted_rows = dx_new(&scratch, uint32_t, room);
    b.spectra = dx_new(&scratch, spectrum, dx_team_size(team));
    b.counts = dx_new(&scratch, uint32_t *, sample->features);
    for (size_t i = 0; b.spectra && i < dx_team_size(team); i++)
        b.spectra[i] = (spectrum){.value = dx_new(&scratch, float, room),
                                  .rows = dx_new(&scratch, float, room),
                                  .say = dx_new(&scratch, float, room),
                                  .keys = dx_new(&scratch, uint64_t, 2 * room),
                                  .column = dx_new(&scratch, float, dx_padded(sample->rows)),
                                  .frame_column = dx_new(&scratch, float, sample->frame->rows)};
    if (b.binned && b.counts)
        allocate(&b, schema, arena, &scratch);
    bool ready = !arena->failed && !scratch.failed;
    if (ready) {
        pick_sorted_rows(&b);
        dx_team_run(team, sample->features, bin_feature, &b);
    }
    dx_arena_free(&scratch);
    return ready ? b.binned : NULL;
}

dx_lookup dx_level_lookup(const dx_binned *binned, const float *level_values, dx_arena *arena)
{
    size_t count = binned->category_count;
    while (count > 1 && binned->level_of[count - 1] == DX_RARE_LEVEL)
        count--;
    float *values = dx_new(arena, float, count);
    for (size_t i = 0; values && i < count; i++)
        values[i] = level_values[binned->level_of[i]];
    return (dx_lookup){binned->feature, values ? (uint32_t)count : 0,
                       level_values[DX_MISSING_LEVEL], level_values[DX_RARE_LEVEL], values};
}
