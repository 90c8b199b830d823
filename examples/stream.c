/* Watching a stream from C: train on a pump's normal readings, push live ones one at a time, and
 * hear of the incident when its bearing starts to fail. The readings are simulated. */
#include <dendrix.h>
#include <math.h>
#include <stdio.h>

#define TRAINING_ROWS 20000
#define LIVE_ROWS 3000
#define FAULT_STARTS 1500
#define FAULT_ENDS 1700

enum { PRESSURE, VIBRATION, SENSORS };

static float noise(unsigned *state)
{
    *state = *state * 1664525U + 1013904223U;
    return (float)(*state >> 8) / (1 << 24) - 0.5F;
}

static void read_sensors(unsigned *state, bool failing, float *values)
{
    values[PRESSURE] = 4 + noise(state) + noise(state);
    values[VIBRATION] = (failing ? 3.5F : 2) + noise(state) + noise(state);
}

static dx_status train(dx_options *options, dx_model **model, dx_error *error)
{
    static const char *const names[SENSORS] = {"pressure", "vibration"};
    static float rows[TRAINING_ROWS][SENSORS];
    unsigned state = 1;
    for (size_t row = 0; row < TRAINING_ROWS; row++)
        read_sensors(&state, false, rows[row]);
    dx_table *table = NULL;
    dx_status status = dx_table_new(TRAINING_ROWS, &table, error);
    for (size_t i = 0; status == DX_OK && i < SENSORS; i++)
        status = dx_table_add_numbers(table, names[i],
                                      (dx_array){&rows[0][i], DX_F32, sizeof rows[0]}, error);
    if (status == DX_OK)
        status = dx_options_set(options, "all-normal", "true", error);
    if (status == DX_OK)
        status = dx_options_set(options, "ordered", "true", error);
    if (status == DX_OK)
        status = dx_table_assign_roles(table, options, error);
    if (status == DX_OK)
        status = dx_train(table, options, model, error);
    dx_table_free(table);
    return status;
}

static void on_incident(void *user, const dx_incident *incident)
{
    (void)user;
    if (incident->closed)
        printf("rows %llu to %llu: %s\n", (unsigned long long)incident->first_row,
               (unsigned long long)incident->last_row,
               incident->reason_count ? incident->reasons[0].name : "anomalous");
    else
        printf("an incident opens, from row %llu\n", (unsigned long long)incident->first_row);
}

static dx_status watch(const dx_model *model, dx_options *options, dx_error *error)
{
    dx_stream *stream = NULL;
    dx_status status = dx_options_set(options, "incidents-per-day", "0.1", error);
    if (status == DX_OK)
        status =
            dx_stream_new(model, options, (dx_listener){.incident = on_incident}, &stream, error);
    unsigned state = 2;
    for (size_t row = 0; status == DX_OK && row < LIVE_ROWS; row++) {
        float values[SENSORS]; /* in the order of dx_model_feature_name */
        read_sensors(&state, row >= FAULT_STARTS && row < FAULT_ENDS, values);
        status = dx_stream_push(stream, &(dx_record){.values = values, .time = NAN}, error);
    }
    if (status == DX_OK)
        status = dx_stream_finish(stream, error);
    dx_stream_free(stream);
    return status;
}

int main(void)
{
    dx_error error = {DX_NO_MEMORY, "out of memory"};
    dx_model *model = NULL;
    dx_options *options = dx_options_new();
    dx_status status = options ? train(options, &model, &error) : DX_NO_MEMORY;
    if (status == DX_OK)
        status = watch(model, options, &error);
    if (status != DX_OK)
        fprintf(stderr, "%s\n", error.message);
    dx_model_free(model);
    dx_options_free(options);
    return status != DX_OK;
}
