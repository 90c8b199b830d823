/* An evaluation, for a person to read. */
#include "cli.h"

#define MOST_LABELS 50

static void print_measure(const json_t *metrics, const char *key, bool percent)
{
    const json_t *value = json_object_get(metrics, key);
    if (!json_is_number(value))
        printf("%10s", "undefined");
    else if (percent)
        printf("%9.2f%%", 100 * json_number_value(value));
    else
        printf("%10.4f", json_number_value(value));
}

static void print_heading(const json_t *evaluation)
{
    printf("Method %s, ", cli_text_at(evaluation, "method"));
    long long repeats = cli_count_at(evaluation, "repeats");
    if (repeats > 0)
        printf("%lld folds%s, %lld %s, ", cli_count_at(evaluation, "folds"),
               json_object_get(evaluation, "shuffled") ? " forward in time" : "", repeats,
               repeats == 1 ? "repeat" : "repeats");
    printf("%lld %s\n\n", cli_count_at(evaluation, "rows"),
           repeats > 0 ? "held-out verdicts" : "rows");
}

static void print_measures(const json_t *evaluation)
{
    static const struct {
        const char *key, *title;
        bool percent;
    } measures[] = {{"accuracy", "Accuracy", true},
                    {"baseline", "  always the larger class", true},
                    {"sensitivity", "Sensitivity (recall)", true},
                    {"specificity", "Specificity", true},
                    {"precision", "Precision", true},
                    {"f_measure", "F-measure", true},
                    {"mcc", "MCC", false},
                    {"auc", "AUC", false}};
    const json_t *shuffled = json_object_get(evaluation, "shuffled");
    const json_t *deviation = json_object_get(evaluation, "accuracy_deviation");
    if (shuffled)
        printf("%-26s%10s%10s\n", "", "in order", "shuffled");
    for (size_t i = 0; i < CLI_COUNT(measures); i++) {
        printf("%-26s", measures[i].title);
        print_measure(evaluation, measures[i].key, measures[i].percent);
        if (shuffled)
            print_measure(shuffled, measures[i].key, measures[i].percent);
        if (i == 0 && json_is_number(deviation))
            printf("  (standard deviation over folds %.2f)", 100 * json_number_value(deviation));
        putchar('\n');
    }
}

static void print_confusion(const json_t *evaluation)
{
    printf("\n%-16s%14s%14s\n", "", "called normal", "flagged");
    printf("%-16s%14lld%14lld\n", "Normal rows", cli_count_at(evaluation, "tn"),
           cli_count_at(evaluation, "fp"));
    printf("%-16s%14lld%14lld\n", "Anomalies", cli_count_at(evaluation, "fn"),
           cli_count_at(evaluation, "tp"));
}

static void print_incidents(const json_t *incidents)
{
    if (!incidents)
        return;
    const char *unit = cli_text_at(incidents, "delay_unit");
    const json_t *rate = json_object_get(incidents, "false_per_day");
    printf("\n%-26s%10lld of %lld\n", "Attacks found", cli_count_at(incidents, "found"),
           cli_count_at(incidents, "attacks"));
    printf("%-26s%10lld of %lld", "False incidents", cli_count_at(incidents, "false"),
           cli_count_at(incidents, "opened"));
    if (json_is_number(rate))
        printf(" (%.1f %s)", json_number_value(rate), *unit == 's' ? "a day" : "in 1,440 rows");
    putchar('\n');
    if (cli_count_at(incidents, "found") > 0)
        printf("%-26s%10.0f %s (longest %.0f)\n", "Median delay to detection",
               json_number_value(json_object_get(incidents, "median_delay")), unit,
               json_number_value(json_object_get(incidents, "longest_delay")));
}

/* With two labels this would only repeat the confusion matrix. */
static void print_labels(const json_t *labels)
{
    size_t count = json_array_size(labels);
    if (count <= 2)
        return;
    printf("\n%-24s%10s%10s%10s\n", "Label", "rows", "flagged", "recall");
    for (size_t i = 0; i < count && i < MOST_LABELS; i++) {
        const json_t *label = json_array_get(labels, i);
        cli_print_text(stdout, cli_text_at(label, "label"), 24);
        printf("%10lld%10lld", cli_count_at(label, "rows"), cli_count_at(label, "flagged"));
        print_measure(label, "recall", true);
        printf("%s%s\n", json_is_true(json_object_get(label, "anomaly")) ? "" : "  normal",
               json_is_true(json_object_get(label, "in_training")) ? "" : "  not in training");
    }
    if (count > MOST_LABELS)
        printf("and %zu more; --json lists them all\n", count - MOST_LABELS);
}

static dx_status produce_json(const void *evaluation, dx_sink sink, dx_error *error)
{
    return dx_evaluation_write_json(evaluation, sink, error);
}

dx_status cli_show_evaluation(const cli_call *call, const dx_evaluation *evaluation,
                              dx_error *error)
{
    if (cli_value(call, "json"))
        return produce_json(evaluation, cli_stdout(), error);
    json_t *document = NULL;
    dx_status status = cli_capture(produce_json, evaluation, &document, error);
    if (status != DX_OK)
        return status;
    print_heading(document);
    print_measures(document);
    print_confusion(document);
    print_incidents(json_object_get(document, "incidents"));
    print_labels(json_object_get(document, "labels"));
    json_decref(document);
    return DX_OK;
}
