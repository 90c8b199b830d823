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

bool buffer_add_text(buffer *self, const char *text)
{
    return text ? buffer_add(self, text, strlen(text) + 1) : buffer_add(self, "", 1);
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

PyObject *sheet_take(sheet *self)
{
    PyObject *numbers = buffer_take(&self->numbers);
    return Py_BuildValue("NN", numbers, buffer_take(&self->texts));
}
