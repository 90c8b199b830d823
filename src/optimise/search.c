#include "optimise/search.h"

#include "base/arena.h"
#include "base/team.h"
#include "optimise/optimisers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *optimiser_name(size_t index)
{
    if (dx_optimiser_at(index))
        return dx_optimiser_at(index)->name;
    return dx_optimiser_at(index - 1) ? "none" : NULL;
}

enum { OPTIMISER, POPULATION, ITERATIONS, EVALUATIONS, TARGET, SEED };
static const dx_option known[] = {
    [OPTIMISER] = {"optimiser", DX_OPTION_CHOICE, "NAME", "ga", "What searches the parameters",
                   .choice = optimiser_name, .alias = "optimizer"},
    [POPULATION] = {"population", DX_OPTION_INTEGER, "N", "20", "Individuals or particles", 2, 1e5},
    [ITERATIONS] = {"iterations", DX_OPTION_INTEGER, "N", "100",
                    "Iterations, counting the first population", 1, 1e9},
    [EVALUATIONS] = {"evaluations", DX_OPTION_INTEGER, "N", .least = 1, .most = 1e12,
                     .help = "Stop after exactly this many evaluations; lifts the default limit "
                             "on iterations"},
    [TARGET] = {"target", DX_OPTION_NUMBER, "X", .least = -1, .most = 1,
                .help = "Stop once the fitness reaches this, such as 0.95 or 95%"},
    [SEED] = {"seed", DX_OPTION_INTEGER, "N", "1", "The seed of every random choice", 0,
              4294967295.0}};
const dx_option_group dx_search_options = DX_OPTION_GROUP("Search", DX_FOR_TRAINING, known);
const dx_option *const dx_seed_option = &known[SEED];

dx_search_plan dx_search_plan_from_options(const dx_options *options)
{
    bool iterations_given = dx_option_given(options, &known[ITERATIONS]);
    dx_search_plan plan = {.optimiser = dx_options_own_optimiser(options),
                           .population = dx_option_integer(options, &known[POPULATION]),
                           .evaluations = dx_option_integer(options, &known[EVALUATIONS]),
                           .target = dx_option_number(options, &known[TARGET]),
                           .seed = dx_option_integer(options, &known[SEED])};
    if (!plan.optimiser)
        plan.optimiser = dx_optimiser_at(dx_option_choice(options, &known[OPTIMISER]));
    if (iterations_given || plan.evaluations == 0)
        plan.iterations = dx_option_integer(options, &known[ITERATIONS]);
    plan.budget_given = iterations_given || plan.evaluations > 0;
    return plan;
}

typedef struct search {
    const dx_problem *problem, *monitor;
    const dx_search_plan *plan;
    double *candidates, *fitness, *best;
    dx_search_record *record;
    double held_out;
} search;

static double progress(const search *s)
{
    const dx_search_plan *plan = s->plan;
    return fmax(plan->iterations ? (double)s->record->iterations / (double)plan->iterations : 0,
                plan->evaluations ? (double)s->record->evaluations / (double)plan->evaluations : 0);
}

static bool finished(const search *s)
{
    dx_search_record *record = s->record;
    if (record->fitness >= s->plan->target)
        record->stop = DX_STOP_TARGET;
    else if (record->evaluations == s->plan->evaluations)
        record->stop = DX_STOP_EVALUATIONS;
    else
        return record->iterations == s->plan->iterations;
    return true;
}

static dx_status add_step(search *s, dx_error *error)
{
    dx_search_record *record = s->record;
    size_t count = record->step_count;
    if (count > 0 && record->steps[count - 1].evaluations == record->evaluations)
        return DX_OK;
    if (!dx_grow(&record->steps, &record->step_capacity, count + 1, sizeof *record->steps))
        return dx_no_memory(error);
    record->steps[record->step_count++] =
        (dx_search_step){record->evaluations, record->fitness, s->held_out};
    return DX_OK;
}

/* Scores the first `count` candidates as one iteration, and keeps the best. */
static dx_status evaluate(search *s, size_t count, dx_error *error)
{
    dx_search_record *record = s->record;
    size_t dimensions = s->problem->dimensions;
    s->problem->fitness(s->problem->user, s->candidates, count, s->fitness);
    for (size_t i = 0; i < count; i++)
        if (isnan(s->fitness[i]))
            s->fitness[i] = -INFINITY;
    size_t winner = dx_fittest(s->fitness, count);
    record->evaluations += count;
    if (++record->iterations > 1 && s->fitness[winner] <= record->fitness)
        return DX_OK;
    record->fitness = s->fitness[winner];
    memcpy(s->best, s->candidates + winner * dimensions, dimensions * sizeof *s->best);
    if (s->monitor) {
        double start = dx_seconds();
        s->monitor->fitness(s->monitor->user, s->best, 1, &s->held_out);
        record->monitor_seconds += dx_seconds() - start;
    }
    return add_step(s, error);
}

static dx_status iterate(search *s, void *state, const dx_options *options, dx_error *error)
{
    const dx_search_plan *plan = s->plan;
    for (;;) {
        size_t count = plan->optimiser->ask(state, progress(s), s->candidates);
        if (count < 1 || count > plan->population)
            return dx_fail(error, DX_BAD_USAGE, "optimiser '%s' gave %zu candidates, not 1 to %zu",
                           plan->optimiser->name, count, plan->population);
        if (plan->evaluations)
            count = dx_min(count, plan->evaluations - s->record->evaluations);
        DX_TRY(evaluate(s, count, error));
        if (finished(s))
            return add_step(s, error);
        DX_TRY(dx_progress(options, "searching", progress(s), error));
        plan->optimiser->tell(state, s->candidates, s->fitness, count);
    }
}

static dx_status run(search *s, const dx_options *options, dx_error *error)
{
    const dx_problem *problem = s->problem;
    const dx_search_plan *plan = s->plan;
    if (!plan->optimiser) {
        memcpy(s->candidates, problem->centre, problem->dimensions * sizeof *s->candidates);
        return evaluate(s, 1, error);
    }
    dx_search_space space = {problem->dimensions, plan->population, problem->centre,
                             problem->spread,     plan->seed,       options};
    void *state = plan->optimiser->start(&space);
    if (!state)
        return dx_no_memory(error);
    dx_status status = iterate(s, state, options, error);
    plan->optimiser->finish(state);
    return status;
}

dx_status dx_search(const dx_problem *problem, const dx_problem *monitor,
                    const dx_search_plan *plan, const dx_options *options, double *best,
                    dx_search_record *record, dx_error *error)
{
    *record = (dx_search_record){.fitness = -INFINITY};
    dx_arena arena = {0};
    search s = {.problem = problem, .monitor = monitor, .plan = plan, .record = record};
    s.best = best;
    s.held_out = NAN;
    s.candidates = dx_new(&arena, double, plan->population * problem->dimensions);
    s.fitness = dx_new(&arena, double, plan->population);
    dx_status status = arena.failed ? dx_no_memory(error) : run(&s, options, error);
    dx_arena_free(&arena);
    return status;
}

void dx_search_record_free(dx_search_record *record)
{
    free(record->steps);
    *record = (dx_search_record){0};
}

dx_status dx_maximise(const dx_problem *problem, const dx_options *options, double *best,
                      double *fitness, dx_error *error)
{
    if (problem->dimensions == 0)
        return dx_fail(error, DX_BAD_USAGE, "a problem needs at least one dimension");
    dx_search_plan plan = dx_search_plan_from_options(options);
    dx_search_record record;
    dx_status status = dx_search(problem, NULL, &plan, options, best, &record, error);
    *fitness = record.fitness;
    dx_search_record_free(&record);
    return status;
}
