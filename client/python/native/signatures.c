/* The formats that are not raw numbers. */
#include "client/python/native/native.h"

#include "client/signatures.h"
#include "protocol/util.h"

static PyObject *list_signatures(PyObject *module, PyObject *nothing) {
    (void)module, (void)nothing;
    PyObject *list = PyList_New(0);
    for (const struct signature *each = signatures;
         list && each < signatures + COUNT_OF(signatures); each++)
        if (signature_is_sure(each))
            list_add(&list, Py_BuildValue("y#s", each->magic, (Py_ssize_t)each->size, each->name));
    return list;
}

static PyObject *is_text(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *head;
    Py_ssize_t size;
    Py_ssize_t width;
    return PyArg_ParseTuple(arguments, "y#n", &head, &size, &width)
               ? PyBool_FromLong(is_surely_text(head, (size_t)size, (size_t)width))
               : NULL;
}

PyMethodDef signature_functions[] = {
    {"signatures", list_signatures, METH_NOARGS, NULL},
    {"is_text", is_text, METH_VARARGS, NULL},
    {0},
};
