/* Connections, and questions for the daemon. */
#include "client/python/native/native.h"

/* This waits for a private daemon to exit. */
static void release_connection(handle *self) {
    PyThreadState *thread = PyEval_SaveThread();
    gpuchunk_client_close(self->object);
    PyEval_RestoreThread(thread);
}

const struct handle_kind connection_kind = {"connection", release_connection};

static PyObject *open_connection(PyObject *module, PyObject *arguments) {
    (void)module;
    gpuchunk_client_settings settings = {0};
    int timeout_ms;
    if (!PyArg_ParseTuple(arguments, "zzii", &settings.address, &settings.key_file, &timeout_ms,
                          &settings.retries))
        return NULL;
    settings.timeout_ms = (uint32_t)timeout_ms;
    handle *self = handle_new(&connection_kind, NULL);
    if (!self)
        return NULL;
    int status;
    WITHOUT_GIL(status, gpuchunk_client_open_with(&settings, (gpuchunk_client **)&self->object));
    return handle_or_raise(self, status);
}

static PyObject *is_local(PyObject *module, PyObject *object) {
    (void)module;
    handle *connection = handle_check(object, &connection_kind);
    return connection ? PyBool_FromLong(gpuchunk_client_is_local(connection->object)) : NULL;
}

static PyObject *list_devices(PyObject *module, PyObject *object) {
    (void)module;
    handle *connection = handle_check(object, &connection_kind);
    if (!connection)
        return NULL;
    gpuchunk_device *devices;
    int status;
    WITHOUT_GIL(status, gpuchunk_devices_get(connection->object, &devices));
    if (status < 0)
        return raise_last_error();
    PyObject *list = PyList_New(0);
    for (const gpuchunk_device *one = devices; list && one; one = one->next)
        list_add(&list,
                 Py_BuildValue("ssssNsKKKK", one->device, one->name, one->uuid, one->capability,
                               PyBool_FromLong(one->valid), one->reason, one->total_memory,
                               one->free_memory, one->pool_memory, one->threads));
    gpuchunk_devices_free(devices);
    return list;
}

static PyObject *get_status(PyObject *module, PyObject *object) {
    (void)module;
    handle *connection = handle_check(object, &connection_kind);
    if (!connection)
        return NULL;
    gpuchunk_status *found;
    int status;
    WITHOUT_GIL(status, gpuchunk_status_get(connection->object, &found));
    if (status < 0)
        return raise_last_error();
    PyObject *row =
        Py_BuildValue("sssdKKKKK", found->release, found->health, found->reason,
                      (double)found->uptime_ms / 1000, found->connections, found->jobs_active,
                      found->jobs_done, found->jobs_failed, found->input_bytes);
    gpuchunk_status_free(found);
    return row;
}

PyMethodDef connection_functions[] = {
    {"connect", open_connection, METH_VARARGS, NULL},
    {"is_local", is_local, METH_O, NULL},
    {"devices", list_devices, METH_O, NULL},
    {"status", get_status, METH_O, NULL},
    {0},
};
