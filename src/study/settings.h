/* The options of a comparison, and how a study file's settings join the user's. */
#ifndef DX_STUDY_SETTINGS_H
#define DX_STUDY_SETTINGS_H

#include "base/json.h"
#include "base/options.h"

enum {
    DX_COMPARE_OPTIMISERS,
    DX_COMPARE_METHODS,
    DX_COMPARE_PROTOCOL,
    DX_COMPARE_RANK_BY,
    DX_COMPARE_TEST,
    DX_COMPARE_DATA,
    DX_COMPARE_JOURNAL
};
extern const dx_option_group dx_compare_options;

static inline const dx_option *dx_compare_option(size_t which)
{
    return &dx_compare_options.options[which];
}

/* Sets an option for each member of the object `settings`, which may be NULL. Unless `override`,
 * those that are already given stay. */
dx_status dx_settings_apply(dx_options *options, json_t *settings, bool override, dx_error *error);

/* A copy of `options` with a study's settings. `own` wins over the options, and they over
 * `experiment`, and that over `inherited`. The caller frees the copy even after a failure. */
dx_status dx_settings_join(const dx_options *options, json_t *own, json_t *experiment,
                           json_t *inherited, dx_options **joined, dx_error *error);

/* A hash of the options that bear on a run. */
uint64_t dx_settings_digest(const dx_options *options);

#endif
