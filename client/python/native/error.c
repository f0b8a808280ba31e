#include "client/python/native/native.h"

static PyObject *make_error;

bool error_set_up(void) {
    PyObject *errors = PyImport_ImportModule("gpuchunk._errors");
    make_error = errors ? PyObject_GetAttrString(errors, "make_error") : NULL;
    Py_XDECREF(errors);
    return make_error;
}

PyObject *error_to_exception(const gpuchunk_error *error) {
    /* An allocation may collect garbage, whose calls could overwrite the thread's last error. */
    gpuchunk_error own = *error;
    return PyObject_CallFunction(make_error, "syi", own.code, own.message, own.retryable);
}

PyObject *raise_last_error(void) {
    PyObject *exception = error_to_exception(gpuchunk_last_error());
    if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    return NULL;
}

PyObject *none_or_raise(int status) {
    return status < 0 ? raise_last_error() : Py_NewRef(Py_None);
}
