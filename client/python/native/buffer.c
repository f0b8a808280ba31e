/* Memory that the daemon reads in place. */
#include "client/python/native/native.h"

#include <search.h>

#include "protocol/message.h"

/* A tree of every shared buffer, by address. The GIL guards it. */
static void *shared_buffers;

/* Ranges that overlap are equal. */
static int compare_ranges(const void *a, const void *b) {
    const handle *left = a;
    const handle *right = b;
    return ((uintptr_t)left->data >= (uintptr_t)right->data + right->size) -
           ((uintptr_t)left->data + left->size <= (uintptr_t)right->data);
}

handle *buffer_around(const handle *connection, const Py_buffer *bytes) {
    handle **found =
        tfind(&(handle){.data = bytes->buf, .size = 1}, &shared_buffers, compare_ranges);
    if (!found || (*found)->parent != connection)
        return NULL;
    uint64_t end = (uint64_t)((char *)bytes->buf - (char *)(*found)->data + bytes->len);
    return end <= (*found)->size ? *found : NULL;
}

static void release_buffer(handle *self) {
    if (self->data)
        (void)tdelete(self, &shared_buffers, compare_ranges);
    gpuchunk_buffer_free(self->object);
}

const struct handle_kind buffer_kind = {"buffer", release_buffer};

static handle *new_buffer(PyObject *object) {
    handle *connection = handle_check(object, &connection_kind);
    return connection ? handle_new(&buffer_kind, connection) : NULL;
}

static PyObject *share(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *connection;
    Py_ssize_t size;
    handle *self =
        PyArg_ParseTuple(arguments, "On", &connection, &size) ? new_buffer(connection) : NULL;
    if (!self)
        return NULL;
    self->size = (uint64_t)size;
    int status;
    WITHOUT_GIL(status, gpuchunk_buffer_new(self->parent->object, self->size,
                                            (gpuchunk_buffer **)&self->object));
    self->data = gpuchunk_buffer_data(self->object);
    if (self->data && !tsearch(self, &shared_buffers, compare_ranges)) {
        Py_DECREF(&self->base);
        return PyErr_NoMemory();
    }
    return handle_or_raise(self, status);
}

static PyObject *attach_cuda(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *connection;
    const char *ipc;
    Py_ssize_t ipc_size;
    unsigned long long size;
    if (!PyArg_ParseTuple(arguments, "Oy#K", &connection, &ipc, &ipc_size, &size))
        return NULL;
    if (ipc_size != CUDA_IPC_HANDLE_BYTES)
        return PyErr_Format(PyExc_ValueError, "an IPC handle has %d bytes", CUDA_IPC_HANDLE_BYTES);
    handle *self = new_buffer(connection);
    if (!self)
        return NULL;
    int status;
    WITHOUT_GIL(status, gpuchunk_buffer_from_cuda_ipc(self->parent->object, ipc, size,
                                                      (gpuchunk_buffer **)&self->object));
    return handle_or_raise(self, status);
}

PyMethodDef buffer_functions[] = {
    {"share", share, METH_VARARGS, NULL},
    {"attach_cuda", attach_cuda, METH_VARARGS, NULL},
    {0},
};
