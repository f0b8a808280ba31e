#include "client/python/native/native.h"

#include <unistd.h>

static PyTypeObject *handle_type;

static void destroy(handle *self) {
    if (self->object)
        self->kind->release(self);
    Py_XDECREF((PyObject *)self->parent);
    PyObject_Free(self);
    Py_DECREF((PyObject *)handle_type);
}

static int lend(handle *self, Py_buffer *view, int flags) {
    if (self->data)
        return PyBuffer_FillInfo(view, &self->base, self->data, (Py_ssize_t)self->size, 0, flags);
    view->obj = NULL;
    PyErr_Format(PyExc_BufferError, "this %s has no memory on the host", self->kind->name);
    return -1;
}

bool handle_set_up(PyObject *module) {
    static PyType_Slot slots[] = {{Py_tp_dealloc, destroy}, {Py_bf_getbuffer, lend}, {0}};
    static PyType_Spec spec = {"gpuchunk._native.Handle", sizeof(handle), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    handle_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return handle_type && PyModule_AddType(module, handle_type) == 0;
}

handle *handle_new(const struct handle_kind *kind, handle *parent) {
    handle *self = (handle *)PyType_GenericAlloc(handle_type, 0);
    if (!self)
        return NULL;
    self->kind = kind;
    self->parent = (handle *)Py_XNewRef((PyObject *)parent);
    self->process = getpid();
    return self;
}

handle *handle_check(PyObject *object, const struct handle_kind *kind) {
    handle *self = (handle *)object;
    if (Py_TYPE(object) != handle_type || self->kind != kind)
        PyErr_Format(PyExc_TypeError, "expected a %s", kind->name);
    else if (self->process != getpid())
        PyErr_Format(PyExc_RuntimeError, "this %s belongs to the parent process", kind->name);
    else
        return self;
    return NULL;
}

PyObject *handle_or_raise(handle *self, int status) {
    if (status >= 0)
        return &self->base;
    raise_last_error();
    Py_DECREF(&self->base);
    return NULL;
}
