#include "study/settings.h"

#include "base/hash.h"
#include "base/number.h"
#include "base/random.h"
#include "study/study.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *dx_protocol_name(dx_protocol protocol)
{
    static const char *const names[] = {"published", "sorted", "class-order", "held-out"};
    return names[protocol];
}

const char *dx_protocol_meaning(dx_protocol protocol)
{
    static const char *const meanings[] = {
        "the figures that the study file quotes; nothing was run",
        "best of the repeats, sorted by class and scored on the training rows, not on new data",
        "held-out rows, but sorted by class, so that pooling neighbours can reveal their labels",
        "scored on rows that training never saw"};
    return meanings[protocol];
}

/* The choices run down from DX_HELD_OUT. */
static const char *protocol_choice(size_t index)
{
    return index < DX_HELD_OUT ? dx_protocol_name((dx_protocol)(DX_HELD_OUT - index)) : NULL;
}

static const char *measure_choice(size_t index)
{
    return dx_measure_named((dx_measure)index)->choice;
}

static const dx_option known[] = {
    [DX_COMPARE_OPTIMISERS] = {"optimisers", DX_OPTION_LIST, "NAME,..", "ga,pso",
                               "The optimisers to compare, or all", .alias = "optimizers"},
    [DX_COMPARE_METHODS] = {"methods", DX_OPTION_LIST, "NAME,..", "paper",
                            "The methods to compare, each with each optimiser"},
    [DX_COMPARE_PROTOCOL] = {"protocol", DX_OPTION_CHOICE, "NAME", "held-out",
                             "Which rows are scored; sorted scores the training rows",
                             .choice = protocol_choice},
    [DX_COMPARE_RANK_BY] = {"rank-by", DX_OPTION_CHOICE, "MEASURE",
                            .help =
                                "What is ranked and tested (default: the objective, or accuracy)",
                            .choice = measure_choice},
    [DX_COMPARE_TEST] = {"test", DX_OPTION_TEXT, "FILE",
                         .help = "Score one data set on this file, in place of folds"},
    [DX_COMPARE_DATA] = {"data", DX_OPTION_TEXT, "DIR",
                         .help = "Where a study's data files are (default: beside the study file)"},
    [DX_COMPARE_JOURNAL] = {"journal", DX_OPTION_TEXT, "PATH",
                            .help = "A file that keeps finished runs for reuse, or a folder that "
                                    "keeps them until the study ends"}};
const dx_option_group dx_compare_options = DX_OPTION_GROUP("Comparing", DX_FOR_COMPARING, known);

/* Writes a JSON value as it would be typed on the command line. False if it has no such form. */
static bool spell(FILE *text, const json_t *value)
{
    if (json_is_string(value))
        return fputs(json_string_value(value), text) >= 0;
    if (json_is_number(value))
        return fputs(dx_exact_double(json_number_value(value)).text, text) >= 0;
    if (json_is_boolean(value))
        return fputs(json_is_true(value) ? "true" : "false", text) >= 0;
    for (size_t i = 0; i < json_array_size(value); i++)
        if (fputs(i ? "," : "", text) < 0 || !spell(text, json_array_get(value, i)))
            return false;
    return json_is_array(value);
}

static dx_status set(dx_options *options, const char *name, const json_t *value, dx_error *error)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return dx_no_memory(error);
    bool spelled = spell(stream, value);
    dx_status status = fclose(stream) == 0 ? DX_OK : dx_no_memory(error);
    if (status == DX_OK && !spelled)
        status = dx_fail(error, DX_BAD_USAGE, "\"%s\" takes text, a number or a list", name);
    if (status == DX_OK)
        status = dx_options_set(options, name, text, error);
    free(text);
    return status;
}

dx_status dx_settings_apply(dx_options *options, json_t *settings, bool override, dx_error *error)
{
    for (void *at = json_object_iter(settings); at; at = json_object_iter_next(settings, at)) {
        const char *name = json_object_iter_key(at);
        const dx_option *option = dx_option_named(name, ~0U);
        if (override || !option || !dx_option_given(options, option))
            DX_TRY(set(options, name, json_object_iter_value(at), error));
    }
    return DX_OK;
}

dx_status dx_settings_join(const dx_options *options, json_t *own, json_t *experiment,
                           json_t *inherited, dx_options **joined, dx_error *error)
{
    *joined = dx_options_copy(options);
    if (!*joined)
        return dx_no_memory(error);
    DX_TRY(dx_settings_apply(*joined, own, true, error));
    DX_TRY(dx_settings_apply(*joined, experiment, false, error));
    return dx_settings_apply(*joined, inherited, false, error);
}

static uint64_t fold_in(uint64_t digest, const char *text)
{
    return dx_mix(digest) + dx_hash(text, strlen(text));
}

uint64_t dx_settings_digest(const dx_options *options)
{
    const dx_optimiser *own = dx_options_own_optimiser(options);
    uint64_t digest = fold_in(fold_in(0, DX_VERSION), own ? own->name : "");
    for (size_t index = 0; dx_option_group_at(index); index++) {
        const dx_option_group *group = dx_option_group_at(index);
        if (!(group->purposes & (DX_FOR_COLUMNS | DX_FOR_TRAINING)))
            continue;
        for (size_t i = 0; i < group->count; i++) {
            const char *value = dx_option_text(options, &group->options[i]);
            digest = fold_in(digest, value ? value : "");
            digest += dx_option_given(options, &group->options[i]);
        }
    }
    return digest;
}
