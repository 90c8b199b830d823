/* Joins the options that each part declares. The flags, --help, Python and docs/options.md are all
 * made from this list. */
#include "base/team.h"
#include "optimise/optimisers.h"

#include <string.h>

const char *dx_version(void) { return DX_VERSION; }

#define EACH_GROUP(X)                                                                              \
    X(dx_column_options) X(dx_read_options) X(dx_objective_options) X(dx_search_options)

#define DECLARE(group) extern const dx_option_group group;
#define ADDRESS(group) &(group),
EACH_GROUP(DECLARE)
static const dx_option_group *const groups[] = {EACH_GROUP(ADDRESS)};

/* Counts `*index` down over the groups that exist, and is true at the one that it names. */
static bool is_wanted(const dx_option_group *group, size_t *index)
{
    return group && (*index)-- == 0;
}

const dx_option_group *dx_option_group_at(size_t index)
{
    for (size_t i = 0; i < DX_COUNT(groups); i++)
        if (is_wanted(groups[i], &index))
            return groups[i];
    for (size_t i = 0; dx_optimiser_at(i); i++)
        if (is_wanted(dx_optimiser_at(i)->options, &index))
            return dx_optimiser_at(i)->options;
    return index == 0 ? &dx_team_options : NULL;
}

dx_status dx_options_set(dx_options *options, const char *name, const char *value, dx_error *error)
{
    const dx_option_group *group = NULL;
    for (size_t index = 0; (group = dx_option_group_at(index)); index++) {
        for (size_t i = 0; i < group->count; i++) {
            const dx_option *option = &group->options[i];
            if (strcmp(name, option->name) == 0 ||
                (option->alias && strcmp(name, option->alias) == 0))
                return dx_option_put(options, option, value, error);
        }
    }
    return dx_fail(error, DX_BAD_USAGE, "there is no option named '%s'", name);
}
