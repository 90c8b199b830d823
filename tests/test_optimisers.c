/* What every optimiser must do, on problems whose answers are known. */
#include "optimise/optimisers.h"
#include "support/testing.h"

#include <stdio.h>

#define MOST_DIMENSIONS 3000

static dx_error error;
static const char *name; /* of the optimiser under test */

static bool choose_optimiser(size_t index)
{
    name = dx_optimiser_at(index) ? dx_optimiser_at(index)->name : NULL;
    return name;
}

/* A search, as its fitness function saw it. */
typedef struct run {
    double (*function)(const double *x, size_t dimensions);
    size_t dimensions;
    size_t evaluations, batches;
    double highest, highest_before_last_batch;
    double fitness, best[MOST_DIMENSIONS];
} run;

static void score(void *user, const double *candidates, size_t count, double *fitness)
{
    run *seen = user;
    for (size_t i = 0; i < count * seen->dimensions; i++)
        require(isfinite(candidates[i]), "%s proposed %g", name, candidates[i]);
    seen->highest_before_last_batch = seen->highest;
    for (size_t i = 0; i < count; i++) {
        fitness[i] = seen->function(candidates + i * seen->dimensions, seen->dimensions);
        seen->highest = fmax(seen->highest, fitness[i]);
    }
    seen->evaluations += count;
    seen->batches++;
}

/* Starts from N(0, 2). Frees the options. */
static dx_status search(run *seen, dx_options *options)
{
    static double centre[MOST_DIMENSIONS];
    static double spread[MOST_DIMENSIONS];
    for (size_t d = 0; d < seen->dimensions; d++)
        spread[d] = 2;
    seen->highest = -INFINITY;
    dx_problem problem = {seen->dimensions, centre, spread, score, seen};
    dx_status status = dx_maximise(&problem, options, seen->best, &seen->fitness, &error);
    dx_options_free(options);
    return status;
}

static run maximise(double (*function)(const double *, size_t), size_t dimensions,
                    const char *settings)
{
    char all[200];
    snprintf(all, sizeof all, "optimiser=%s %s", name, settings);
    run seen = {function, dimensions};
    assert_ok(search(&seen, options_from(all)));
    require(seen.fitness == seen.highest, "%s lost its best candidate", name);
    return seen;
}

/* Each function peaks at 1, where every parameter is 1. */
static double sphere(const double *x, size_t dimensions)
{
    double sum = 0;
    for (size_t d = 0; d < dimensions; d++)
        sum += (x[d] - 1) * (x[d] - 1);
    return 1 / (1 + sum / (double)dimensions);
}

static double rastrigin(const double *x, size_t dimensions)
{
    double sum = 0;
    for (size_t d = 0; d < dimensions; d++)
        sum += (x[d] - 1) * (x[d] - 1) + 10 - 10 * cos(2 * M_PI * x[d]);
    return 1 - sum;
}

/* A narrow valley that lies along no axis. */
static double valley(const double *x, size_t dimensions)
{
    double sum = 0;
    for (size_t d = 0; d < dimensions; d++)
        sum += x[d] - 1;
    return sphere(x, dimensions) - 1e3 * sum * sum;
}

/* Plateaus, as accuracy has. */
static double terraces(const double *x, size_t dimensions)
{
    return ceil(20 * sphere(x, dimensions)) / 20;
}

static double fails_by_halves(const double *x, size_t dimensions)
{
    return x[0] < 0 ? -INFINITY : x[1] < 0 ? NAN : sphere(x, dimensions);
}

static double flat(const double *x, size_t dimensions) { return (void)x, (void)dimensions, 0.5; }
static double fails(const double *x, size_t dimensions) { return -INFINITY * flat(x, dimensions); }

static double mean_best(double (*function)(const double *, size_t))
{
    double sum = 0;
    for (int seed = 1; seed <= 8; seed++) {
        char settings[100];
        /* The paper's swarm is too lively to settle; these are Clerc and Kennedy's constants. */
        snprintf(settings, sizeof settings, "evaluations=4000 inertia=0.73 c1=1.5 c2=1.5 seed=%d",
                 seed);
        sum += maximise(function, 8, settings).fitness;
    }
    return sum / 8;
}

static void every_optimiser_clearly_beats_random_search(void **state)
{
    (void)state;
    double (*const functions[])(const double *, size_t) = {sphere, rastrigin, terraces,
                                                           fails_by_halves};
    for (size_t f = 0; f < DX_COUNT(functions); f++) {
        name = "random";
        double control = 1 - mean_best(functions[f]);
        for (size_t o = 0; choose_optimiser(o); o++) {
            double own = 1 - mean_best(functions[f]);
            require(own < 0.75 * control || strcmp(name, "random") == 0,
                    "%s on function %zu: %g against %g", name, f, own, control);
        }
    }
}

static void the_adaptive_optimisers_converge(void **state)
{
    (void)state;
    static const char *const adaptive[] = {"sa", "abc", "aco", "de", "cmaes"};
    for (size_t i = 0; i < DX_COUNT(adaptive); i++) {
        name = adaptive[i];
        run seen = maximise(sphere, 5, "evaluations=6000");
        for (size_t d = 0; d < 5; d++)
            assert_near(seen.best[d], 1, 1e-4);
    }
}

static void only_a_full_covariance_follows_a_slanting_valley(void **state)
{
    (void)state;
    name = "cmaes";
    assert_true(maximise(valley, 8, "evaluations=4000").fitness > 1 - 1e-9);
    assert_true(maximise(valley, 8, "evaluations=4000 cmaes-full=0").fitness < 1 - 1e-3);
    assert_true(maximise(sphere, 200, "evaluations=20000").fitness > 1 - 1e-3);
}

static void budgets_are_exact(void **state)
{
    (void)state;
    for (size_t o = 0; choose_optimiser(o); o++) {
        assert_int_equal(maximise(sphere, 3, "evaluations=1").evaluations, 1);
        assert_int_equal(maximise(sphere, 3, "evaluations=21").evaluations, 21);
        assert_int_equal(maximise(sphere, 3, "evaluations=2503").evaluations, 2503);
        assert_int_equal(maximise(sphere, 3, "iterations=7").batches, 7);
        assert_int_equal(maximise(sphere, 3, "iterations=7 evaluations=999").batches, 7);
    }
}

static void a_search_stops_as_soon_as_it_reaches_its_target(void **state)
{
    (void)state;
    for (size_t o = 0; choose_optimiser(o); o++) {
        run seen = maximise(sphere, 3, "target=0.95 evaluations=100000");
        require(seen.fitness >= 0.95 && seen.highest_before_last_batch < 0.95, "%s", name);
    }
}

static void the_seed_decides_the_result(void **state)
{
    (void)state;
    for (size_t o = 0; choose_optimiser(o); o++) {
        run first = maximise(sphere, 6, "iterations=20 seed=5");
        assert_memory_equal(first.best, maximise(sphere, 6, "iterations=20 seed=5").best, 48);
        assert_memory_not_equal(first.best, maximise(sphere, 6, "iterations=20 seed=6").best, 48);
    }
}

/* `score` checks that every candidate is finite. */
static void a_fitness_with_no_slope_is_survived(void **state)
{
    (void)state;
    for (size_t o = 0; choose_optimiser(o); o++) {
        assert_true(maximise(flat, 4, "iterations=3000 population=4").fitness == 0.5);
        assert_true(maximise(fails, 4, "iterations=3000 population=4").fitness == -INFINITY);
    }
}

static void extreme_sizes_still_make_progress(void **state)
{
    (void)state;
    static const size_t sizes[][2] = {{1, 2}, {1, 20}, {5, 2}, {5, 3}, {2, 199}};
    for (size_t o = 0; choose_optimiser(o); o++) {
        for (size_t i = 0; i < DX_COUNT(sizes); i++) {
            char settings[100];
            snprintf(settings, sizeof settings, "population=%zu iterations=1", sizes[i][1]);
            double first = maximise(sphere, sizes[i][0], settings).fitness;
            snprintf(settings, sizeof settings, "population=%zu evaluations=20000", sizes[i][1]);
            require(maximise(sphere, sizes[i][0], settings).fitness > first, "%s, case %zu", name,
                    i);
        }
        assert_int_equal(maximise(sphere, MOST_DIMENSIONS, "iterations=20").batches, 20);
    }
}

/* A user's optimiser, which walks along the axis in quarters, `population - 2` at a time. */
typedef struct walker {
    size_t batch, asked, told, finished;
} walker;
static walker walk;

static void *walk_start(const dx_search_space *space)
{
    walk = (walker){.batch = space->population - 2};
    return &walk;
}

static size_t walk_ask(void *state, double progress, double *candidates)
{
    walker *self = state;
    assert_near(progress, (double)self->asked / 10, 0);
    for (size_t i = 0; i < self->batch; i++)
        candidates[i] = 0.25 * (double)self->asked++;
    return self->batch;
}

static void walk_tell(void *state, const double *candidates, const double *fitness, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_near(fitness[i], sphere(&candidates[i], 1), 0);
    ((walker *)state)->told += count;
}

static void walk_finish(void *state) { ((walker *)state)->finished++; }

static dx_status walk_with(const char *settings, run *seen)
{
    static const dx_optimiser own = {"walker", NULL, walk_start, walk_ask, walk_tell, walk_finish};
    dx_options *options = options_from(settings);
    dx_options_use_optimiser(options, &own);
    *seen = (run){sphere, 1};
    return search(seen, options);
}

static void a_user_can_plug_in_an_optimiser(void **state)
{
    (void)state;
    run seen;
    assert_ok(walk_with("population=5 evaluations=10", &seen));
    assert_true(seen.best[0] == 1 && seen.evaluations == 10);
    assert_true(walk.told == 9 && walk.finished == 1);
    assert_fails(walk_with("population=2 evaluations=10", &seen), DX_BAD_USAGE, "'walker' gave 0");
    assert_int_equal(walk.finished, 1);
}

static void gaussian_draws_follow_the_normal_distribution(void **state)
{
    (void)state;
    enum { DRAWS = 2000000, BINS = 34 };
    dx_ziggurat ziggurat;
    dx_ziggurat_build(&ziggurat);
    dx_random random = dx_random_start(1, 0);
    double counts[BINS] = {0};
    for (size_t i = 0; i < DRAWS; i++) {
        double bin = 4 * dx_ziggurat_draw(&ziggurat, &random) + BINS / 2.0;
        if (bin >= 0 && bin < BINS)
            counts[(size_t)bin]++;
    }
    for (int bin = 0; bin < BINS; bin++) {
        double low = (bin - BINS / 2.0) / 4;
        double expected = DRAWS * (erf((low + 0.25) / M_SQRT2) - erf(low / M_SQRT2)) / 2;
        assert_near(counts[bin], expected, 4 * sqrt(expected));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_optimiser_clearly_beats_random_search),
        cmocka_unit_test(the_adaptive_optimisers_converge),
        cmocka_unit_test(only_a_full_covariance_follows_a_slanting_valley),
        cmocka_unit_test(budgets_are_exact),
        cmocka_unit_test(a_search_stops_as_soon_as_it_reaches_its_target),
        cmocka_unit_test(the_seed_decides_the_result),
        cmocka_unit_test(a_fitness_with_no_slope_is_survived),
        cmocka_unit_test(extreme_sizes_still_make_progress),
        cmocka_unit_test(a_user_can_plug_in_an_optimiser),
        cmocka_unit_test(gaussian_draws_follow_the_normal_distribution),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
