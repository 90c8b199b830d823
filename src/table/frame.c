#include "table/frame.h"

#include <math.h>

#define BLOCK 512

struct dx_binding {
    const dx_column *column;
    float *codes; /* the schema's code for each of the column's, plus one; [0] is for missing */
};

static dx_status bind_feature(dx_frame *frame, size_t index, dx_error *error)
{
    const dx_feature *feature = &frame->schema->features[index];
    const dx_column *column = dx_table_column(frame->table, feature->name);
    if (!column)
        return dx_fail(error, DX_BAD_INPUT, "the model needs a column named '%s', which is absent",
                       feature->name);
    bool categorical = feature->kind == DX_CATEGORY;
    if (categorical != (column->kind == DX_CATEGORY))
        return dx_fail(error, DX_BAD_INPUT, "column '%s' holds %s, but the model was trained on %s",
                       feature->name, categorical ? "numbers" : "categories",
                       categorical ? "categories" : "numbers");
    struct dx_binding *binding = &frame->bindings[index];
    binding->column = column;
    if (!categorical)
        return DX_OK;
    const dx_words *words = &column->words;
    binding->codes = dx_new(&frame->arena, float, words->count + 1);
    if (!binding->codes)
        return dx_no_memory(error);
    binding->codes[0] = NAN;
    for (size_t i = 0; i < words->count; i++)
        binding->codes[i + 1] = dx_feature_code(feature, dx_word(words, i), dx_word_size(words, i));
    return DX_OK;
}

dx_status dx_frame_bind(dx_frame *frame, const dx_schema *schema, const dx_table *table,
                        dx_error *error)
{
    *frame = (dx_frame){.schema = schema, .table = table, .rows = table->rows};
    frame->bindings = dx_new(&frame->arena, struct dx_binding, schema->feature_count);
    if (!frame->bindings)
        return dx_no_memory(error);
    for (size_t i = 0; i < schema->feature_count; i++)
        if (schema->features[i].needed)
            DX_TRY(bind_feature(frame, i, error));
    return DX_OK;
}

void dx_frame_free(dx_frame *frame) { dx_arena_free(&frame->arena); }

static void read_categories(const struct dx_binding *binding, size_t first, size_t count,
                            float *out)
{
    int32_t codes[BLOCK];
    for (size_t done = 0; done < count; done += BLOCK) {
        size_t part = dx_min(BLOCK, count - done);
        dx_column_codes(binding->column, first + done, part, codes);
        for (size_t i = 0; i < part; i++)
            out[done + i] = binding->codes[codes[i] < 0 ? 0 : codes[i] + 1];
    }
}

void dx_frame_read(const dx_frame *frame, size_t feature, size_t first, size_t count, float *out)
{
    const struct dx_binding *binding = &frame->bindings[feature];
    if (binding->codes)
        read_categories(binding, first, count, out);
    else if (binding->column)
        dx_column_floats(binding->column, first, count, out);
    else
        for (size_t i = 0; i < count; i++)
            out[i] = NAN;
}
