#include "cli.h"

static dx_status run(const cli_call *call, dx_error *error)
{
    dx_table *table = NULL;
    dx_evaluation *evaluation = NULL;
    dx_status status =
        dx_table_read(call->arguments, call->argument_count, call->options, &table, error);
    if (status == DX_OK)
        status = dx_cross_validate(table, call->options, &evaluation, error);
    if (status == DX_OK)
        status = cli_show_evaluation(call, evaluation, error);
    dx_evaluation_free(evaluation);
    dx_table_free(table);
    return status;
}

const cli_command cli_cv = {
    .name = "cv",
    .usage = "FILE...",
    .summary = "Cross-validate a method on a labelled file",
    .examples = "  dendrix cv flows.csv\n"
                "  dendrix cv heart.dat --normal 1 --method paper --repeats 10 --json\n",
    .least_arguments = 1,
    .most_arguments = SIZE_MAX,
    .purposes = DX_FOR_READING | DX_FOR_COLUMNS | DX_FOR_TRAINING | DX_FOR_FOLDS,
    .flags = {{"json", NULL, "Print JSON"}},
    .run = run};
