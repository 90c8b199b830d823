/* What the files of the extension module share. It uses Python's limited API, so that one wheel
 * serves every release from 3.11 on. python/dendrix/_core.pyi gives the signatures. */
#ifndef PYTHON_CORE_H
#define PYTHON_CORE_H

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x030b0000
#include <Python.h>

#include <dendrix.h>

/* Bytes that grow without the GIL. A zeroed buffer is empty, and failure is sticky. */
typedef struct buffer {
    char *bytes;
    size_t size, capacity;
    bool failed;
} buffer;

bool buffer_add(buffer *self, const void *bytes, size_t size);
dx_sink buffer_sink(buffer *self);

/* Adds the text and its NUL. NULL counts as "". */
bool buffer_add_text(buffer *self, const char *text);

/* Returns the contents as bytes, unless an exception is set, and empties the buffer either way. */
PyObject *buffer_take(buffer *self);

/* Rows on their way to a data frame: a struct for each, which NumPy reads, and their texts. */
typedef struct sheet {
    buffer numbers, texts;
} sheet;

/* As buffer_take, for a pair. */
PyObject *sheet_take(sheet *self);

/* One call into the library, which runs without the GIL between call_begin and call_end. */
typedef struct call {
    dx_options *options;
    dx_error error;
    PyThreadState *thread;
    double signals_checked; /* when, in seconds */
    buffer output;
} call;

/* `settings` is NULL or a dict of option names and values. On failure an exception is set. */
bool call_begin(call *self, PyObject *settings);
dx_sink call_sink(call *self);

/* Returns the bytes that were written to the sink, or raises the failure. */
PyObject *call_end(call *self, dx_status status);

/* Ends a call that writes nothing. It can fail even after DX_OK, if a signal handler raised. */
bool call_succeeded(call *self, dx_status status);

/* Raises the exception that suits a failure, and returns NULL. */
PyObject *raise_error(const dx_error *error);

/* An array of the UTF-8 in a tuple of strings, which must outlive it. Free it with PyMem_Free. */
const char **texts_of(PyObject *tuple);

/* Converters for "O&" in PyArg_ParseTuple. */
int to_table(PyObject *capsule, void *table);
int to_model(PyObject *capsule, void *model);

/* Begins a call whose arguments are a model, a table and settings. */
bool begin_scoring(call *run, PyObject *arguments, dx_model **model, dx_table **table);

extern PyMethodDef table_functions[], model_functions[], explain_functions[], stream_functions[],
    compare_functions[];

#endif
