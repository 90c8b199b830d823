#include "cli.h"

static dx_status run(const cli_call *call, dx_error *error)
{
    dx_model *model = NULL;
    dx_evaluation *evaluation = NULL;
    dx_status status = dx_model_load(call->arguments[0], &model, error);
    if (status == DX_OK)
        status = dx_evaluate_file(model, call->arguments[1], call->options, &evaluation, error);
    if (status == DX_OK)
        status = cli_show_evaluation(call, evaluation, error);
    dx_evaluation_free(evaluation);
    dx_model_free(model);
    return status;
}

const cli_command cli_evaluate = {.name = "evaluate",
                                  .usage = "MODEL FILE",
                                  .summary = "Measure a model on a labelled file",
                                  .examples = "  dendrix evaluate model.json test.csv\n"
                                              "  dendrix evaluate model.json test.csv.gz --json\n",
                                  .least_arguments = 2,
                                  .most_arguments = 2,
                                  .purposes = DX_FOR_READING,
                                  .flags = {{"json", NULL, "Print JSON"}},
                                  .run = run};
