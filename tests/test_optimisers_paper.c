/* The GA and the PSO against the paper's sections III-B and III-C, seen through ask and tell. */
#include "base/error.h"
#include "support/testing.h"

#define MOST 20000 /* parameters in a whole population */

extern const dx_optimiser dx_ga, dx_ga_steady, dx_pso;

static struct {
    const dx_optimiser *optimiser;
    dx_options *options;
    dx_search_space space;
    void *state;
} search;
static double first[MOST], second[MOST], third[MOST];

static int finish(void **state)
{
    (void)state;
    if (search.state)
        search.optimiser->finish(search.state);
    dx_options_free(search.options);
    memset(&search, 0, sizeof search);
    return 0;
}

static size_t ask(double progress, double *candidates)
{
    return search.optimiser->ask(search.state, progress, candidates);
}

static void tell(const double *candidates, const double *fitness, size_t count)
{
    search.optimiser->tell(search.state, candidates, fitness, count);
}

/* Draws `first` from N(0, 5), and gives it this fitness. */
static void begin(const dx_optimiser *optimiser, const char *settings, size_t population,
                  size_t dimensions, const double *fitness)
{
    static double centre[MOST];
    static double spread[MOST];
    for (size_t d = 0; d < dimensions; d++)
        spread[d] = 5;
    finish(NULL);
    search.optimiser = optimiser;
    search.options = options_from(settings);
    search.space = (dx_search_space){dimensions, population, centre, spread, 1, search.options};
    search.state = optimiser->start(&search.space);
    assert_int_equal(ask(0, first), population);
    tell(first, fitness, population);
}

/* The individual of the first population that has this gene, or the population's size. */
static size_t owner(const double *child, size_t gene)
{
    size_t i = 0;
    while (i < search.space.population && first[i * search.space.dimensions + gene] != child[gene])
        i++;
    return i;
}

static void the_first_population_is_gaussian(void **state)
{
    (void)state;
    const dx_optimiser *const optimisers[] = {&dx_ga, &dx_pso};
    for (size_t o = 0; o < DX_COUNT(optimisers); o++) {
        begin(optimisers[o], "", 2, MOST / 2, (double[]){0, 0});
        double sum = 0;
        double squares = 0;
        for (size_t i = 0; i < MOST; i++) {
            sum += first[i];
            squares += first[i] * first[i];
        }
        assert_near(sum / MOST, 0, 0.15);
        assert_near(sqrt(squares / MOST), 5, 0.1);
    }
}

static void parents_are_chosen_in_proportion_to_fitness(void **state)
{
    (void)state;
    const double fitness[] = {0.1, 0.4, 0, 0.2, -INFINITY, 0.3};
    begin(&dx_ga, "crossover=0 mutation=0", 6, 1, fitness);
    double shares[7] = {0};
    for (size_t round = 0; round < 10000; round++)
        for (size_t child = ask(0, second); child--;)
            shares[owner(&second[child], 0)] += 1.0 / 50000;
    for (size_t i = 0; i < 6; i++)
        assert_near(shares[i], fmax(fitness[i], 0), fitness[i] > 0 ? 0.01 : 0);
}

static void crossover_swaps_the_tails_at_one_point(void **state)
{
    (void)state;
    enum { GENES = 6, ROUNDS = 40000 };
    begin(&dx_ga_steady, "mutation=0", 2, GENES, (double[]){1, 1});
    double cuts[GENES] = {0};
    for (size_t round = 0; round < ROUNDS; round++) {
        assert_int_equal(ask(0, second), 2);
        size_t mother = owner(second, 0);
        size_t father = owner(second + GENES, 0);
        size_t cut = 0;
        while (cut < GENES && owner(second, cut) == mother)
            cut++;
        for (size_t gene = 0; gene < GENES; gene++) {
            assert_int_equal(owner(second, gene), gene < cut ? mother : father);
            assert_int_equal(owner(second + GENES, gene), gene < cut ? father : mother);
        }
        cuts[cut % GENES] += 1.0 / ROUNDS;
    }
    /* A cut shows only between different parents, which is half of the time. */
    assert_near(1 - cuts[0], 0.95 / 2, 0.008);
    for (size_t cut = 1; cut < GENES; cut++)
        assert_near(cuts[cut], 0.95 / 2 / (GENES - 1), 0.006);
}

static void a_tenth_of_the_genes_mutate(void **state)
{
    (void)state;
    begin(&dx_ga, "", 2, MOST / 2, (double[]){1, 1});
    ask(0, second);
    double mutated = 0;
    for (size_t gene = 0; gene < MOST / 2; gene++)
        mutated += owner(second, gene) == 2;
    assert_near(mutated / (MOST / 2.0), 0.1, 0.01);
}

static void the_fittest_individual_survives(void **state)
{
    (void)state;
    begin(&dx_ga, "mutation=0 crossover=0", 3, 1, (double[]){0.8, 0.9, 0.8});
    for (size_t generation = 0; generation < 10; generation++)
        tell((double[]){77, 77}, (double[]){0, 0}, ask(0, second));
    ask(0, second);
    assert_true(second[0] == first[1] && second[1] == first[1]);
}

static void inertia_carries_a_particle_up_to_the_speed_limit(void **state)
{
    (void)state;
    const double fitness[] = {0, 0};
    begin(&dx_pso, "c1=0 c2=0 initial-velocity=-20", 2, 1, fitness);
    tell(second, fitness, ask(0, second));
    ask(0, third);
    assert_near(second[0] - first[0], -10, 1e-12);
    assert_near(third[0] - second[0], -10 * 0.95, 1e-12);
}

/* Particle 0 moved from `from` to `to`, with no inertia, by c r (goal - from) in each dimension. */
static void assert_pulled(const double *from, const double *to, const double *goal, double c)
{
    size_t dimensions = search.space.dimensions;
    double sum = 0;
    double squares = 0;
    for (size_t d = 0; d < dimensions; d++) {
        double r = (to[d] - from[d]) / (goal[d] - from[d]) / c;
        assert_near(r, 0.5, 0.5 + 1e-6);
        sum += r;
        squares += (r - 0.5) * (r - 0.5);
    }
    assert_near(sum / (double)dimensions, 0.5, 0.02);
    assert_near(squares / (double)dimensions, 1.0 / 12, 0.01);
}

static void a_particle_is_pulled_towards_its_own_best(void **state)
{
    (void)state;
    begin(&dx_pso, "inertia=0 c2=0 max-velocity=1000", 2, 2000, (double[]){0.9, 0.9});
    memset(second, 0, sizeof second);
    tell(second, (double[]){0.1, 0.1}, 2);
    ask(0, third);
    assert_pulled(second, third, first, 2);
}

static void the_neighbourhood_grows_to_the_whole_swarm(void **state)
{
    (void)state;
    const double fitness[] = {0.1, 0.2, 0.5, 0.1, 0.9, 0.1, 0.1, 0.3};
    const double progress[] = {0, 0.3, 0.99};
    const size_t leader[] = {7, 2, 4};
    for (size_t i = 0; i < DX_COUNT(leader); i++) {
        begin(&dx_pso, "max-velocity=1000", 8, 2000, fitness);
        ask(progress[i], second);
        assert_pulled(first, second, first + leader[i] * 2000, 2);
    }
}

static void gbest_can_be_the_best_of_the_current_iteration(void **state)
{
    (void)state;
    begin(&dx_pso, "gbest=current inertia=0 c1=0 max-velocity=1000", 2, 2000, (double[]){0.9, 0.8});
    for (size_t i = 0; i < 4000; i++)
        second[i] = (double)i / 100;
    tell(second, (double[]){0.1, 0.2}, 2);
    ask(0, third);
    assert_pulled(second, third, second + 2000, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_population_is_gaussian),
        cmocka_unit_test(parents_are_chosen_in_proportion_to_fitness),
        cmocka_unit_test(crossover_swaps_the_tails_at_one_point),
        cmocka_unit_test(a_tenth_of_the_genes_mutate),
        cmocka_unit_test(the_fittest_individual_survives),
        cmocka_unit_test(inertia_carries_a_particle_up_to_the_speed_limit),
        cmocka_unit_test(a_particle_is_pulled_towards_its_own_best),
        cmocka_unit_test(the_neighbourhood_grows_to_the_whole_swarm),
        cmocka_unit_test(gbest_can_be_the_best_of_the_current_iteration),
    };
    return cmocka_run_group_tests(tests, NULL, finish);
}
