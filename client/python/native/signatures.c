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

PyMethodDef signature_functions[] = {
    {"signatures", list_signatures, METH_NOARGS, NULL},
    {0},
};
