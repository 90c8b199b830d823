/* Plugs an optimiser of your own into Dendrix: a hill climber that shortens its step after each
 * failure. The same options would make dx_train or dx_cross_validate use it. */
#include <dendrix.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct climber {
    const dx_search_space *space;
    uint64_t random;
    double step, fitness;
    double position[];
} climber;

/* Uniform in -1..1. Drawing from the search's seed keeps a run repeatable. */
static double draw(climber *self)
{
    self->random = self->random * 6364136223846793005U + 1442695040888963407U;
    return (double)(self->random >> 11) * 0x1p-52 - 1;
}

static void *start(const dx_search_space *space)
{
    size_t bytes = space->dimensions * sizeof(double);
    climber *self = malloc(sizeof *self + bytes);
    if (self) {
        *self = (climber){.space = space, .random = space->seed, .step = 1, .fitness = -INFINITY};
        memcpy(self->position, space->centre, bytes);
    }
    return self;
}

/* Candidates are scored side by side in vector lanes, so ask for a whole population. */
static size_t ask(void *state, double progress, double *candidates)
{
    (void)progress;
    climber *self = state;
    const dx_search_space *space = self->space;
    for (size_t i = 0; i < space->population; i++)
        for (size_t d = 0; d < space->dimensions; d++)
            *candidates++ = self->position[d] + self->step * space->spread[d] * draw(self);
    return space->population;
}

static void tell(void *state, const double *candidates, const double *fitness, size_t count)
{
    climber *self = state;
    size_t dimensions = self->space->dimensions;
    double before = self->fitness;
    for (size_t i = 0; i < count; i++) {
        if (fitness[i] > self->fitness) {
            self->fitness = fitness[i];
            memcpy(self->position, candidates + i * dimensions, dimensions * sizeof *candidates);
        }
    }
    if (self->fitness == before)
        self->step /= 2;
}

static const dx_optimiser hill_climber = {"hill-climber", NULL, start, ask, tell, free};

/* A hill whose top is at (3, -2). */
static void height(void *user, const double *candidates, size_t count, double *fitness)
{
    (void)user;
    for (size_t i = 0; i < count; i++) {
        double x = candidates[2 * i] - 3;
        double y = candidates[2 * i + 1] + 2;
        fitness[i] = -(x * x + y * y);
    }
}

int main(void)
{
    dx_options *options = dx_options_new();
    if (!options)
        return 1;
    dx_options_use_optimiser(options, &hill_climber);

    const double centre[] = {0, 0};
    const double spread[] = {5, 5};
    dx_problem problem = {.dimensions = 2, .centre = centre, .spread = spread, .fitness = height};
    double best[2];
    double fitness = 0;
    dx_error error;
    dx_status status = dx_maximise(&problem, options, best, &fitness, &error);
    if (status == DX_OK)
        printf("The top is at (%.3f, %.3f)\n", best[0], best[1]);
    else
        fprintf(stderr, "%s\n", error.message);
    dx_options_free(options);
    return status != DX_OK;
}
