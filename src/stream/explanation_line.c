/* An explanation as a line of JSON. */
#include "base/json.h"

dx_status dx_explanation_write_json(const dx_explanation *explanation, const char *label,
                                    dx_sink sink, dx_error *error)
{
    json_t *reasons = json_array();
    for (size_t i = 0; i < explanation->reason_count; i++) {
        const dx_reason *reason = &explanation->reasons[i];
        dx_json_append(&reasons, json_pack("{ss ss sf ss? so}", "name", reason->name, "signal",
                                           reason->signal, "part", reason->part, "column",
                                           reason->column, "value",
                                           reason->word ? json_string(reason->word)
                                                        : dx_json_float((float)reason->number)));
    }
    json_t *line =
        json_pack("{sI ss sf sf sf so sf}", "row", (json_int_t)explanation->row + 1, "label", label,
                  "score", explanation->score, "logit", explanation->logit, "base",
                  explanation->base, "reasons", reasons, "rest", explanation->rest);
    char *text = json_dumps(line, JSON_COMPACT);
    json_decref(line);
    if (!text)
        return dx_no_memory(error);
    dx_writer out = {.sink = sink};
    dx_putf(&out, "%s\n", text);
    free(text);
    return dx_writer_finish(&out, error);
}
