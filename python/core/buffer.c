#include "core.h"

#include <stdlib.h>
#include <string.h>

bool buffer_add(buffer *self, const void *bytes, size_t size)
{
    if (!self->failed && size >= self->capacity - self->size) {
        size_t capacity = 2 * (self->size + size) + 1;
        char *grown = realloc(self->bytes, capacity);
        self->failed = !grown;
        if (grown)
            *self = (buffer){grown, self->size, capacity};
    }
    if (self->failed)
        return false;
    memcpy(self->bytes + self->size, bytes, size);
    self->size += size;
    return true;
}

static bool write_to_buffer(void *self, const char *bytes, size_t size)
{
    return buffer_add(self, bytes, size);
}

dx_sink buffer_sink(buffer *self) { return (dx_sink){write_to_buffer, self}; }

PyObject *buffer_take(buffer *self)
{
    if (self->failed)
        PyErr_NoMemory();
    PyObject *bytes =
        PyErr_Occurred() ? NULL : PyBytes_FromStringAndSize(self->bytes, (Py_ssize_t)self->size);
    free(self->bytes);
    *self = (buffer){0};
    return bytes;
}

static int32_t code_of(sheet *self, const char *text)
{
    uint32_t hash = 0;
    uint32_t size = 0;
    while (text[size])
        hash = 33 * hash + (unsigned char)text[size++];
    recent_word *word = &self->recent[(hash * 0x9e3779b1U >> 16) % RECENT_WORDS];
    if (word->size == size && memcmp(self->words.bytes + word->start, text, size) == 0)
        return word->code;
    size_t start = self->words.size;
    self->words.failed |= self->word_count == INT32_MAX;
    if (!buffer_add(&self->words, text, size + 1))
        return -1;
    *word = (recent_word){start, size, self->word_count++};
    return word->code;
}

bool sheet_add_text(sheet *self, const char *text)
{
    int32_t code = text && *text ? code_of(self, text) : -1;
    return buffer_add(&self->codes, &code, sizeof code) && !self->words.failed;
}

PyObject *sheet_take(sheet *self)
{
    if (self->word_count > 0)
        memset(self->recent, 0, sizeof self->recent);
    self->word_count = 0;
    PyObject *numbers = buffer_take(&self->numbers);
    PyObject *codes = buffer_take(&self->codes);
    return Py_BuildValue("NNN", numbers, codes, buffer_take(&self->words));
}

void sheet_free(sheet *self)
{
    free(self->numbers.bytes);
    free(self->codes.bytes);
    free(self->words.bytes);
}
