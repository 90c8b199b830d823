/* `dendrix predict --by-antigen`. */
#include "cli.h"

#include <inttypes.h>
#include <stdlib.h>

static bool print_types(void *user, const dx_antigen_type *types, size_t count)
{
    const dx_model *model = *(const dx_model **)user;
    cli_clear_progress();
    puts("antigen,label,rows,mcav,k_alpha");
    bool printed = true;
    for (const dx_antigen_type *type = types; printed && type < types + count; type++) {
        char *name = cli_csv_field(type->name);
        char *label = cli_csv_field(dx_model_label(model, type->mcav > dx_model_threshold(model)));
        printed = name && label && !cli_stop_signal &&
                  printf("%s,%s,%" PRIu64 ",%.9g,%.7g\n", name, label, type->rows, type->mcav,
                         type->k_alpha) > 0;
        free(name);
        free(label);
    }
    return printed;
}

dx_status cli_predict_antigens(const cli_call *call, const dx_model *model, dx_error *error)
{
    return dx_predict_antigens_file(model, call->arguments[1], call->options, print_types, &model,
                                    error);
}
