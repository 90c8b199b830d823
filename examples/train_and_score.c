/* Trains on one file, saves the model, and measures it on another.
 *
 *     cc train_and_score.c $(pkg-config --cflags --libs dendrix) -o train_and_score
 *     ./train_and_score train.csv test.csv model.json
 */
#include <dendrix.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: train_and_score TRAINING_FILE TEST_FILE MODEL\n", stderr);
        return 2;
    }
    const char *training_files[] = {argv[1]};
    dx_error error = {DX_NO_MEMORY, "out of memory"};
    dx_options *options = dx_options_new();
    dx_table *table = NULL;
    dx_model *model = NULL;
    dx_evaluation *evaluation = NULL;

    bool failed = !options || dx_options_set(options, "optimiser", "pso", &error) ||
                  dx_table_read(training_files, 1, options, &table, &error) ||
                  dx_train(table, options, &model, &error) ||
                  dx_model_save(model, argv[3], &error) ||
                  dx_evaluate_file(model, argv[2], options, &evaluation, &error);
    if (failed) {
        fprintf(stderr, "%s\n", error.message);
    } else {
        const dx_metrics *metrics = dx_evaluation_metrics(evaluation);
        printf("accuracy %.3f, F-measure %.3f\n", metrics->accuracy, metrics->f_measure);
    }

    dx_evaluation_free(evaluation);
    dx_model_free(model);
    dx_table_free(table);
    dx_options_free(options);
    return failed;
}
