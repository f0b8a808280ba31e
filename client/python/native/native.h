/* gpuchunk._native: libgpuchunk's calls for Python, described in gpuchunk/_native.pyi. Whatever can
 * be done in Python without touching freed memory is done there. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "client/gpuchunk.h"

typedef struct handle handle;

struct handle_kind {
    const char *name;
    void (*release)(handle *self);
};

/* Owns one of the library's objects. If it has `data`, it lends that as a Python buffer. */
struct handle {
    PyObject base;
    const struct handle_kind *kind;
    void *object;
    handle *parent; /* outlives this one */
    pid_t process;
    void *data;
    uint64_t size;
};

extern const struct handle_kind connection_kind, options_kind, buffer_kind;

/* handle.c */
bool handle_set_up(PyObject *module);
/* The caller sets `object`. Until then there is nothing to release. */
handle *handle_new(const struct handle_kind *kind, handle *parent);
/* Raises, unless it is of that kind and was made by this process. */
handle *handle_check(PyObject *object, const struct handle_kind *kind);
/* Hands it over if `status` is a success, and otherwise raises the library's last error. */
PyObject *handle_or_raise(handle *self, int status);

/* error.c */
bool error_set_up(void);
PyObject *error_to_exception(const gpuchunk_error *error);
PyObject *raise_last_error(void);
PyObject *none_or_raise(int status);

/* buffer.c */
/* The connection's shared buffer that holds all of these bytes, or NULL. */
handle *buffer_around(const handle *connection, const Py_buffer *bytes);

/* result.c */
/* Takes the result over. */
PyObject *result_to_tuple(gpuchunk_result *result);

extern PyMethodDef buffer_functions[], connection_functions[], job_functions[], options_functions[],
    result_functions[], signature_functions[];

/* Sets `status` to the call's value, and lets other threads run meanwhile. */
#define WITHOUT_GIL(status, call)                                                                  \
    do {                                                                                           \
        PyThreadState *thread = PyEval_SaveThread();                                               \
        (status) = (call);                                                                         \
        PyEval_RestoreThread(thread);                                                              \
    } while (0)

/* Appends a new reference to a list. On failure, or with none, it clears the list. */
static inline void list_add(PyObject **list, PyObject *entry) {
    if (!entry || PyList_Append(*list, entry) < 0)
        Py_CLEAR(*list);
    Py_XDECREF(entry);
}
