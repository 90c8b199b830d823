/* Ant colony optimisation for continuous domains, ACO-R (Socha and Dorigo 2008). The pheromone is
 * an archive of the best candidates. Each ant picks a guide from it by rank, and draws every
 * parameter from a Gaussian around the guide, as wide as the guide's mean distance to the rest. */
#include "base/maths.h"
#include "optimise/optimisers.h"

#include <string.h>

enum { ARCHIVE, LOCALITY, WIDTH };
static const dx_option known[] = {
    [ARCHIVE] = {"aco-archive", DX_OPTION_INTEGER, "N", "30", "k, the candidates in the archive", 2,
                 1000},
    [LOCALITY] = {"aco-locality", DX_OPTION_NUMBER, "X", "0.1",
                  "q; the smaller, the more often the best ranks guide", 1e-6, 100},
    [WIDTH] = {"aco-width", DX_OPTION_NUMBER, "X", "0.85",
               "xi; the larger, the slower the colony converges", 1e-6, 10}};
static const dx_option_group group = DX_OPTION_GROUP("Ant colony (aco)", DX_FOR_TRAINING, known);

typedef struct colony {
    dx_individuals ants;
    size_t capacity, archived;
    double *archive, *spare; /* capacity x dimensions, the fittest first */
    double *fitness;         /* of the last ants, then of the archive */
    dx_ranked *ranking;
    double *wheel; /* cumulative chances of each rank */
    size_t *followers;
    double *deviation;
    double width;
} colony;

static void *start(const dx_search_space *space)
{
    colony *self = dx_individuals_start(space, sizeof *self);
    if (!self)
        return NULL;
    dx_arena *arena = &self->ants.arena;
    self->capacity = dx_option_integer(space->options, &known[ARCHIVE]);
    self->width = dx_option_number(space->options, &known[WIDTH]);
    self->archive = dx_new(arena, double, self->capacity * space->dimensions);
    self->spare = dx_new(arena, double, self->capacity * space->dimensions);
    self->fitness = dx_new(arena, double, space->population + self->capacity);
    self->ranking = dx_new(arena, dx_ranked, space->population + self->capacity);
    self->wheel = dx_new(arena, double, self->capacity);
    self->followers = dx_new(arena, size_t, self->capacity);
    self->deviation = dx_new(arena, double, space->dimensions);
    /* A rank's chance is proportional to exp(-rank^2 / (2 q^2 k^2)). */
    double reach = dx_option_number(space->options, &known[LOCALITY]) * (double)self->capacity;
    double sum = 0;
    for (size_t rank = 0; self->wheel && rank < self->capacity; rank++) {
        sum += dx_exp(-(double)(rank * rank) / (2 * reach * reach));
        self->wheel[rank] = sum;
    }
    return dx_individuals_ready(&self->ants);
}

static void measure_deviation(const colony *self, const double *guide, double *restrict deviation)
{
    size_t dimensions = self->ants.dimensions;
    memset(deviation, 0, dimensions * sizeof *deviation);
    for (size_t rank = 0; rank < self->capacity; rank++)
        for (size_t d = 0; d < dimensions; d++)
            deviation[d] += fabs(self->archive[rank * dimensions + d] - guide[d]);
    double scale = self->width / (double)(self->capacity - 1);
    for (size_t d = 0; d < dimensions; d++)
        deviation[d] *= scale;
}

static size_t ask(void *state, double progress, double *candidates)
{
    (void)progress;
    colony *self = state;
    dx_individuals *ants = &self->ants;
    if (self->archived < self->capacity)
        return dx_individuals_draw_all(ants, candidates);
    for (size_t ant = 0; ant < ants->size; ant++)
        self->followers[dx_spin(&ants->random, self->wheel, self->capacity)]++;
    for (size_t rank = 0; rank < self->capacity; rank++) {
        const double *guide = self->archive + rank * ants->dimensions;
        if (self->followers[rank])
            measure_deviation(self, guide, self->deviation);
        for (; self->followers[rank]; self->followers[rank]--)
            for (size_t d = 0; d < ants->dimensions; d++)
                *candidates++ = guide[d] + self->deviation[d] * dx_individuals_gaussian(ants);
    }
    return ants->size;
}

/* A tie goes to the ant, so that the archive drifts across a plateau. */
static void tell(void *state, const double *candidates, const double *fitness, size_t count)
{
    colony *self = state;
    size_t dimensions = self->ants.dimensions;
    memcpy(self->fitness, fitness, count * sizeof *fitness);
    dx_rank_fitness(self->fitness, count + self->archived, self->ranking);
    self->archived = dx_min(self->capacity, count + self->archived);
    double *old = self->archive;
    self->archive = self->spare;
    self->spare = old;
    for (size_t rank = 0; rank < self->archived; rank++) {
        size_t from = self->ranking[rank].index;
        memcpy(self->archive + rank * dimensions,
               from < count ? candidates + from * dimensions : old + (from - count) * dimensions,
               dimensions * sizeof *old);
        self->fitness[count + rank] = self->ranking[rank].fitness;
    }
}

const dx_optimiser dx_aco = {"aco", &group, start, ask, tell, dx_individuals_finish};
