/* The paper's particle swarm (section III-C, Eq. 6 and 7). The neighbourhood is a ring whose radius
 * grows linearly from one particle to the whole swarm; r1 and r2 are drawn for each dimension. */
#include "optimise/optimisers.h"

#include <string.h>

static const char *gbest_name(size_t index)
{
    return index == 0 ? "pbest" : index == 1 ? "current" : NULL;
}

enum { INERTIA, COGNITIVE, SOCIAL, INITIAL_VELOCITY, MAX_VELOCITY, GBEST };
static const dx_option known[] = {
    [INERTIA] = {"inertia", DX_OPTION_NUMBER, "X", "0.95", "The inertia, omega", 0, 2},
    [COGNITIVE] = {"c1", DX_OPTION_NUMBER, "X", "2", "The pull towards a particle's own best", 0,
                   4},
    [SOCIAL] = {"c2", DX_OPTION_NUMBER, "X", "2", "The pull towards its neighbourhood's best", 0,
                4},
    [INITIAL_VELOCITY] = {"initial-velocity", DX_OPTION_NUMBER, "X", "0", "V0, in every dimension",
                          -1e6, 1e6},
    [MAX_VELOCITY] = {"max-velocity", DX_OPTION_NUMBER, "X", "10", "Vmax, in every dimension", 1e-9,
                      1e6},
    [GBEST] = {"gbest", DX_OPTION_CHOICE, "NAME", "pbest",
               "The neighbourhood's best: among its personal bests, or its current positions",
               .choice = gbest_name}};
static const dx_option_group group =
    DX_OPTION_GROUP("Particle swarm (pso)", DX_FOR_TRAINING, known);

typedef struct swarm {
    dx_individuals pbest;
    double *position, *fitness, *velocity;
    double inertia, cognitive, social, max_velocity;
    bool follow_current;
} swarm;

static void *start(const dx_search_space *space)
{
    swarm *self = dx_individuals_start(space, sizeof *self);
    if (!self)
        return NULL;
    size_t values = space->population * space->dimensions;
    self->position = dx_new(&self->pbest.arena, double, values);
    self->velocity = dx_new(&self->pbest.arena, double, values);
    self->fitness = dx_new(&self->pbest.arena, double, space->population);
    self->inertia = dx_option_number(space->options, &known[INERTIA]);
    self->cognitive = dx_option_number(space->options, &known[COGNITIVE]);
    self->social = dx_option_number(space->options, &known[SOCIAL]);
    self->max_velocity = dx_option_number(space->options, &known[MAX_VELOCITY]);
    self->follow_current = dx_option_choice(space->options, &known[GBEST]) == 1;
    double initial_velocity = dx_option_number(space->options, &known[INITIAL_VELOCITY]);
    for (size_t i = 0; self->velocity && i < values; i++)
        self->velocity[i] = initial_velocity;
    return dx_individuals_ready(&self->pbest);
}

static const double *neighbourhood_best(const swarm *self, size_t particle, size_t radius)
{
    size_t size = self->pbest.size;
    const double *fitness = self->follow_current ? self->fitness : self->pbest.fitness;
    size_t best = particle;
    size_t neighbour = (particle + size - radius) % size;
    for (size_t i = 0; i <= 2 * radius; i++) {
        if (fitness[neighbour] > fitness[best])
            best = neighbour;
        neighbour = neighbour + 1 == size ? 0 : neighbour + 1;
    }
    return (self->follow_current ? self->position : self->pbest.members) +
           best * self->pbest.dimensions;
}

static size_t ask(void *state, double progress, double *candidates)
{
    swarm *self = state;
    dx_individuals *pbest = &self->pbest;
    if (!pbest->scored)
        return dx_individuals_draw_all(pbest, candidates);
    size_t whole_swarm = pbest->size / 2;
    size_t radius = dx_min(whole_swarm, 1 + (size_t)(progress * (double)whole_swarm));
    double limit = self->max_velocity;
    for (size_t i = 0; i < pbest->size; i++) {
        const double *gbest = neighbourhood_best(self, i, radius);
        for (size_t d = 0, at = i * pbest->dimensions; d < pbest->dimensions; d++, at++) {
            double x = self->position[at];
            double r1 = dx_random_unit(&pbest->random);
            double r2 = dx_random_unit(&pbest->random);
            double v = self->inertia * self->velocity[at] +
                       self->cognitive * r1 * (pbest->members[at] - x) +
                       self->social * r2 * (gbest[d] - x);
            v = v < limit ? v : limit;
            self->velocity[at] = v > -limit ? v : -limit;
            candidates[at] = x + self->velocity[at];
        }
    }
    return pbest->size;
}

static void tell(void *state, const double *candidates, const double *fitness, size_t count)
{
    swarm *self = state;
    dx_individuals *pbest = &self->pbest;
    memcpy(self->position, candidates, count * pbest->dimensions * sizeof *candidates);
    memcpy(self->fitness, fitness, count * sizeof *fitness);
    bool first = !pbest->scored;
    for (size_t i = 0; i < count; i++)
        if (first || fitness[i] > pbest->fitness[i])
            dx_individuals_put(pbest, i, candidates + i * pbest->dimensions, &fitness[i], 1);
}

const dx_optimiser dx_pso = {"pso", &group, start, ask, tell, dx_individuals_finish};
