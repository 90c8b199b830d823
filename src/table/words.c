#include "table/words.h"

#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

/* The slot that holds the word, or the empty one where it belongs. */
static int32_t *slot_of(const dx_words *words, const char *word, size_t size)
{
    size_t mask = words->slot_count - 1;
    for (size_t at = dx_hash(word, size) & mask;; at = (at + 1) & mask) {
        size_t held = (size_t)words->slots[at];
        if (held == 0 || (dx_word_size(words, held - 1) == size &&
                          memcmp(dx_word(words, held - 1), word, size) == 0))
            return &words->slots[at];
    }
}

static bool double_slots(dx_words *words)
{
    size_t slot_count = dx_max(16, 2 * words->slot_count);
    int32_t *slots = calloc(slot_count, sizeof *slots);
    if (!slots)
        return false;
    free(words->slots);
    words->slots = slots;
    words->slot_count = slot_count;
    for (size_t code = 0; code < words->count; code++)
        *slot_of(words, dx_word(words, code), dx_word_size(words, code)) = (int32_t)code + 1;
    return true;
}

int32_t dx_words_find(const dx_words *words, const char *word, size_t size)
{
    return words->slots ? *slot_of(words, word, size) - 1 : DX_NO_WORD;
}

int32_t dx_words_add(dx_words *words, const char *word, size_t size)
{
    if (2 * words->count >= words->slot_count && !double_slots(words))
        return DX_NO_WORD;
    int32_t *slot = slot_of(words, word, size);
    if (*slot)
        return *slot - 1;
    if (words->count == INT32_MAX ||
        !dx_grow(&words->text, &words->text_capacity, words->text_size + size + 1, 1) ||
        !dx_grow(&words->starts, &words->starts_capacity, words->count + 2, sizeof(size_t)))
        return DX_NO_WORD;
    memcpy(words->text + words->text_size, word, size);
    words->text[words->text_size + size] = '\0';
    words->starts[words->count] = words->text_size;
    words->text_size += size + 1;
    words->starts[++words->count] = words->text_size;
    *slot = (int32_t)words->count;
    return *slot - 1;
}

bool dx_words_add_all(dx_words *words, const dx_words *from)
{
    for (size_t code = 0; code < from->count; code++)
        if (dx_words_add(words, dx_word(from, code), dx_word_size(from, code)) == DX_NO_WORD)
            return false;
    return true;
}

json_t *dx_words_to_json(const dx_words *words)
{
    json_t *array = json_array();
    for (size_t code = 0; code < words->count; code++)
        dx_json_append(&array, json_stringn(dx_word(words, code), dx_word_size(words, code)));
    return array;
}

bool dx_words_from_json(dx_words *words, const json_t *array)
{
    for (size_t code = 0; code < json_array_size(array); code++) {
        const json_t *word = json_array_get(array, code);
        if (!json_is_string(word) ||
            dx_words_add(words, json_string_value(word), json_string_length(word)) != (int32_t)code)
            return false;
    }
    return json_is_array(array);
}

void dx_words_clear(dx_words *words)
{
    if (words->count > 0)
        memset(words->slots, 0, words->slot_count * sizeof *words->slots);
    words->count = words->text_size = 0;
}

void dx_words_free(dx_words *words)
{
    free(words->text);
    free(words->starts);
    free(words->slots);
    *words = (dx_words){0};
}
