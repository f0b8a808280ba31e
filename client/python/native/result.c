/* A result's arrays, lent to Python without a copy. */
#include "client/python/native/native.h"

enum {
    HASH_SIZE_LIMIT = 64
};

static void release_result(handle *self) {
    gpuchunk_result_free(self->object);
}

static const struct handle_kind result_kind = {"result", release_result};
static const struct handle_kind array_kind = {"array", NULL};

static PyObject *lend_array(handle *result, const void *data, uint64_t size) {
    static uint64_t empty;
    handle *self = handle_new(&array_kind, result);
    if (!self)
        return NULL;
    self->data = size ? (void *)data : &empty;
    self->size = size;
    return &self->base;
}

static PyObject *list_columns(handle *owner) {
    const gpuchunk_result *result = owner->object;
    PyObject *list = PyList_New(0);
    for (const gpuchunk_column *column = result->columns; list && column; column = column->next) {
        uint64_t entries = column->entries - (column->per_item && result->more);
        list_add(&list,
                 Py_BuildValue("siiKN", column->name, column->type, column->per_item,
                               column->entry_size,
                               lend_array(owner, column->data, entries * column->entry_size)));
    }
    return list;
}

static PyObject *list_failures(const gpuchunk_result *result) {
    PyObject *list = PyList_New(0);
    for (uint64_t i = 0; list && result->failed && i < result->items; i++) {
        const gpuchunk_error *error = gpuchunk_result_item_error(result, result->item + i);
        if (error)
            list_add(&list, Py_BuildValue("KN", i, error_to_exception(error)));
    }
    return list;
}

PyObject *result_to_tuple(gpuchunk_result *result) {
    handle *owner = handle_new(&result_kind, NULL);
    if (!owner) {
        gpuchunk_result_free(result);
        return NULL;
    }
    owner->object = result;
    PyObject *failures = list_failures(result);
    PyObject *tuple =
        failures
            ? Py_BuildValue("sNNNN", result->device,
                            lend_array(owner, result->ends, result->count * sizeof(uint64_t)),
                            lend_array(owner, result->counts, result->items * sizeof(uint64_t)),
                            list_columns(owner), failures)
            : NULL;
    Py_DECREF(&owner->base);
    return tuple;
}

static PyObject *spell_hashes(PyObject *module, PyObject *arguments) {
    (void)module;
    Py_buffer bytes;
    gpuchunk_column column = {0};
    if (!PyArg_ParseTuple(arguments, "y*iK", &bytes, &column.type, &column.entry_size))
        return NULL;
    column.data = bytes.buf;
    column.entries = column.entry_size ? (uint64_t)bytes.len / column.entry_size : 0;
    PyObject *list = PyList_New(0);
    char text[2 * HASH_SIZE_LIMIT + 1];
    for (uint64_t i = 0; list && i < column.entries; i++)
        list_add(&list, gpuchunk_column_hex(&column, i, text, sizeof text) < 0
                            ? raise_last_error()
                            : PyUnicode_FromString(text));
    PyBuffer_Release(&bytes);
    return list;
}

PyMethodDef result_functions[] = {
    {"spell_hashes", spell_hashes, METH_VARARGS, NULL},
    {0},
};
