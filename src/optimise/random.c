/* Random search: every candidate comes from the starting distribution. It is the control that the
 * other optimisers have to beat. */
#include "optimise/optimisers.h"

static void *start(const dx_search_space *space)
{
    return dx_individuals_start(space, sizeof(dx_individuals));
}

static size_t ask(void *state, double progress, double *candidates)
{
    (void)progress;
    return dx_individuals_draw_all(state, candidates);
}

static void tell(void *state, const double *candidates, const double *fitness, size_t count)
{
    (void)state, (void)candidates, (void)fitness, (void)count;
}

const dx_optimiser dx_random_search = {"random", NULL, start, ask, tell, dx_individuals_finish};
