/* Verdicts as lines of CSV. */
#include "base/arena.h"
#include "base/number.h"
#include "report/escape.h"

/* A label between its commas. */
typedef struct field {
    char *text;
    size_t size;
} field;

static bool extend(void *user, const char *bytes, size_t size)
{
    field *f = user;
    memcpy(f->text + f->size, bytes, size);
    f->size += size;
    return true;
}

static field label_field(const char *label, dx_arena *arena)
{
    field f = {dx_new(arena, char, 2 * strlen(label) + sizeof ",\"'\","), 0};
    if (!f.text)
        return f;
    dx_writer out;
    dx_writer_start(&out, (dx_sink){extend, &f});
    dx_put(&out, ",");
    dx_put_csv(&out, label);
    dx_put(&out, ",");
    dx_writer_finish(&out, NULL);
    return f;
}

dx_status dx_verdicts_write_csv(const dx_model *model, size_t first_row, const double *scores,
                                size_t count, dx_sink sink, dx_error *error)
{
    dx_arena scratch = {0};
    field labels[] = {label_field(dx_model_label(model, false), &scratch),
                      label_field(dx_model_label(model, true), &scratch)};
    double threshold = dx_model_threshold(model);
    dx_writer out;
    dx_writer_start(&out, sink);
    for (size_t i = 0; !scratch.failed && i < count; i++) {
        const field *label = &labels[scores[i] > threshold];
        dx_put_until(&out, dx_write_whole(dx_room(&out, sizeof(dx_digits)), first_row + i + 1, 1));
        dx_put_bytes(&out, label->text, label->size);
        char *end = dx_write_score(dx_room(&out, sizeof(dx_digits)), scores[i]);
        *end = '\n';
        dx_put_until(&out, end + 1);
    }
    dx_status status = scratch.failed ? dx_no_memory(error) : dx_writer_finish(&out, error);
    dx_arena_free(&scratch);
    return status;
}

dx_status dx_antigens_write_csv(const dx_model *model, const dx_antigen_type *types, size_t count,
                                dx_sink sink, dx_error *error)
{
    dx_writer out = {.sink = sink};
    dx_put(&out, "antigen,label,rows,mcav,k_alpha\n");
    for (const dx_antigen_type *type = types; type < types + count; type++) {
        dx_put_csv(&out, type->name);
        dx_put(&out, ",");
        dx_put_csv(&out, dx_model_label(model, type->mcav > dx_model_threshold(model)));
        dx_putf(&out, ",%llu,%s,%s\n", (unsigned long long)type->rows,
                dx_significant(type->mcav, 9).text, dx_significant(type->k_alpha, 7).text);
    }
    return dx_writer_finish(&out, error);
}
