#include "signals/grouping.h"

#include "base/listing.h"
#include "signals/survey.h"

#include <math.h>
#include <string.h>

#define BLOCK 256

static const dx_option known[] = {
    {"signal-maximum", DX_OPTION_NUMBER, "X", .least = 1e-30, .most = 1e30,
     .help = "The named columns are ready-made signals, from 0 to X (default: scale each by its "
             "own training range)"}};
const dx_option_group dx_grouping_options =
    DX_OPTION_GROUP("Signals (classic, deterministic)", DX_FOR_TRAINING, known);

static const char *const signal_names[DX_SIGNALS] = {"pamp", "danger", "safe"};

/* Groups while they are filled, which must be in the order of the signals. */
typedef struct draft {
    dx_groups *groups;
    dx_scale *scales;
    bool *low;
} draft;

size_t dx_groups_members(const dx_groups *groups)
{
    return (size_t)groups->sizes[DX_PAMP] + groups->sizes[DX_DANGER] + groups->sizes[DX_SAFE];
}

static size_t signal_of(const dx_groups *groups, size_t member)
{
    size_t signal = 0;
    for (; signal < DX_SAFE && member >= groups->sizes[signal]; signal++)
        member -= groups->sizes[signal];
    return signal;
}

static void add_member(const draft *to, size_t signal, dx_scale scale, bool low)
{
    size_t member = dx_groups_members(to->groups);
    to->scales[member] = scale;
    to->low[member] = low;
    to->groups->sizes[signal]++;
}

static dx_status group_as_named(const draft *to, const dx_scale *scales, bool with_pamp,
                                const dx_training *training, dx_error *error)
{
    const dx_schema *schema = training->frame->schema;
    double maximum = dx_option_number(training->options, known);
    for (size_t signal = 0; signal < DX_SIGNALS; signal++) {
        for (size_t i = 0; i < schema->feature_count; i++) {
            const dx_column *column =
                dx_table_column(training->frame->table, schema->features[i].name);
            dx_scale scale = scales[i];
            if (!isnan(maximum)) {
                scale.minimum = 0;
                scale.maximum = (float)maximum;
            }
            if (column->signals[signal] != DX_NO_SIGNAL)
                add_member(to, signal, scale, column->signals[signal] == DX_SIGNAL_WHEN_LOW);
        }
    }
    const uint32_t *sizes = to->groups->sizes;
    if (sizes[DX_PAMP] && !with_pamp)
        return dx_fail(error, DX_BAD_USAGE,
                       "--method deterministic has no PAMP signal; name those columns in --danger");
    if (!sizes[DX_SAFE] || !(sizes[DX_PAMP] + sizes[DX_DANGER]))
        return dx_fail(error, DX_BAD_USAGE,
                       "cells weigh danger against safety, so name columns for both --safe and "
                       "--danger%s; --safe low:COL makes low values of a column safe",
                       with_pamp ? " (or --pamp)" : "");
    return DX_OK;
}

/* A feature's mean in the normal rows, in the anomalies, and halfway between. */
typedef struct contrast {
    float normal, anomalous, middle;
} contrast;

static contrast contrast_of(const dx_scale *scale, const dx_training *training)
{
    double sums[2] = {0};
    double rows[2] = {0};
    float scaled[BLOCK];
    for (size_t first = 0; first < training->frame->rows; first += BLOCK) {
        size_t count = dx_min(BLOCK, training->frame->rows - first);
        dx_scale_rows(scale, 1, training->frame, first, count, scaled);
        for (size_t i = 0; i < count; i++) {
            sums[training->classes[first + i]] += scaled[i];
            rows[training->classes[first + i]]++;
        }
    }
    double range = (double)scale->maximum - scale->minimum;
    double normal = scale->minimum + range * sums[DX_NORMAL] / rows[DX_NORMAL];
    double anomalous = scale->minimum + range * sums[DX_ANOMALY] / rows[DX_ANOMALY];
    return (contrast){(float)normal, (float)anomalous, (float)((normal + anomalous) / 2)};
}

/* A member that rises from 0, halfway between the classes, to 1 at the mean of one of them. */
static void add_ramp(const draft *to, size_t signal, dx_scale scale, contrast means)
{
    float mean = signal == DX_SAFE ? means.normal : means.anomalous;
    scale.minimum = mean < means.middle ? mean : means.middle;
    scale.maximum = mean < means.middle ? means.middle : mean;
    add_member(to, signal, scale, mean < means.middle);
}

static dx_status group_by_labels(const draft *to, dx_scale *scales, double *gains, contrast *means,
                                 bool with_pamp, const dx_training *training, dx_error *error)
{
    if (!training->classes)
        return dx_fail(error, DX_BAD_USAGE,
                       "without labelled anomalies, name the signal columns with --danger and "
                       "--safe");
    if (dx_option_given(training->options, known))
        return dx_fail(error, DX_BAD_USAGE, "--signal-maximum needs --danger and --safe");
    size_t count = training->frame->schema->feature_count;
    DX_TRY(dx_select_features(training->options, scales, gains, &count, error));
    size_t best = 0;
    for (size_t i = 0; i < count; i++) {
        means[i] = contrast_of(&scales[i], training);
        best = gains[i] > gains[best] ? i : best;
    }
    for (size_t signal = with_pamp ? DX_PAMP : DX_DANGER; signal < DX_SIGNALS; signal++)
        for (size_t i = 0; i < count; i++)
            if (!with_pamp || (i == best) == (signal != DX_DANGER))
                add_ramp(to, signal, scales[i], means[i]);
    return DX_OK;
}

static void note_groups(const dx_groups *groups, const dx_training *training)
{
    const dx_feature *features = training->frame->schema->features;
    for (size_t signal = 0, member = 0; signal < DX_SIGNALS; signal++) {
        dx_listing list = {0};
        for (; list.count < groups->sizes[signal]; member++)
            dx_list_item(&list, "%s '%.60s'", groups->low[member] ? "low" : "high",
                         features[groups->scales[member].feature].name);
        if (list.count > 0)
            dx_note(training->options, "%s signal: %s", signal_names[signal], list.text);
    }
}

dx_status dx_groups_choose(dx_groups *groups, bool with_pamp, const dx_training *training,
                           dx_arena *arena, dx_error *error)
{
    size_t features = training->frame->schema->feature_count;
    dx_scale *scales = dx_new(arena, dx_scale, features);
    double *gains = dx_new(arena, double, features);
    contrast *means = dx_new(arena, contrast, features);
    draft to = {groups, dx_new(arena, dx_scale, features * DX_SIGNALS),
                dx_new(arena, bool, (features * DX_SIGNALS))};
    if (arena->failed)
        return dx_no_memory(error);
    *groups = (dx_groups){.scales = to.scales, .low = to.low};
    DX_TRY(dx_survey(training, scales, gains, arena, error));
    DX_TRY(dx_table_names_signals(training->frame->table)
               ? group_as_named(&to, scales, with_pamp, training, error)
               : group_by_labels(&to, scales, gains, means, with_pamp, training, error));
    note_groups(groups, training);
    return DX_OK;
}

static void read_signal(const dx_groups *groups, size_t member, size_t size, const dx_frame *frame,
                        size_t first, size_t count, float *out)
{
    float values[BLOCK];
    float sums[BLOCK] = {0};
    for (size_t end = member + size; member < end; member++) {
        dx_scale scale = groups->scales[member];
        dx_frame_read(frame, scale.feature, first, count, values);
        for (size_t i = 0; i < count; i++)
            sums[i] += dx_member_strength(&scale, groups->low[member], values[i]);
    }
    for (size_t i = 0; i < count; i++)
        out[i * DX_SIGNALS] = sums[i] / (float)dx_max(size, 1);
}

void dx_groups_read(const dx_groups *groups, const dx_frame *frame, size_t first, size_t count,
                    float *out)
{
    for (size_t done = 0; done < count; done += BLOCK)
        for (size_t signal = 0, member = 0; signal < DX_SIGNALS; member += groups->sizes[signal++])
            read_signal(groups, member, groups->sizes[signal], frame, first + done,
                        dx_min(BLOCK, count - done), out + done * DX_SIGNALS + signal);
}

json_t *dx_groups_to_json(const dx_groups *groups, const dx_schema *schema)
{
    json_t *array = dx_scales_to_json(groups->scales, dx_groups_members(groups), schema);
    for (size_t i = 0; i < json_array_size(array); i++) {
        json_t *use = json_pack("{ss sb}", "signal", signal_names[signal_of(groups, i)], "low",
                                groups->low[i]);
        if (json_object_update_new(json_array_get(array, i), use) != 0) {
            json_decref(array);
            return NULL;
        }
    }
    return array;
}

dx_status dx_groups_from_json(dx_groups *groups, json_t *array, const dx_schema *schema,
                              dx_arena *arena, dx_error *error)
{
    dx_scale *scales = NULL;
    size_t count = 0;
    DX_TRY(dx_scales_from_json(array, schema, arena, &scales, &count, error));
    draft to = {groups, scales, dx_new(arena, bool, count)};
    if (!to.low)
        return dx_no_memory(error);
    *groups = (dx_groups){.scales = scales, .low = to.low};
    for (size_t i = 0, signal = 0; i < count; i++) {
        const char *name = "";
        int low = 0;
        json_unpack(json_array_get(array, i), "{ss sb}", "signal", &name, "low", &low);
        while (signal < DX_SIGNALS && strcmp(name, signal_names[signal]) != 0)
            signal++;
        if (signal == DX_SIGNALS)
            return dx_fail(error, DX_BAD_INPUT,
                           "its inputs are not in order of pamp, danger, safe");
        add_member(&to, signal, scales[i], low);
    }
    return DX_OK;
}
