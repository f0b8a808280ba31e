/* The table of methods, and a job's options. */
#include "client/python/native/native.h"

#include "protocol/method.h"

static PyObject *describe_default(const struct param *param) {
    if (param->kind == PARAM_REAL)
        return Py_BuildValue("sd", param->name, param->preset.real);
    if (param->kind == PARAM_CHOICE)
        return Py_BuildValue("ss", param->name, param->words[param->preset.integer]);
    return Py_BuildValue("sK", param->name, (unsigned long long)param->preset.integer);
}

static PyObject *describe_method(const struct method *method) {
    PyObject *defaults = PyList_New(0);
    for (size_t i = 0; defaults && i < method->param_count; i++)
        list_add(&defaults, describe_default(&method->params[i]));
    return Py_BuildValue("siN", method->name, method->input == INPUT_BYTES, defaults);
}

static PyObject *list_methods(PyObject *module, PyObject *nothing) {
    (void)module, (void)nothing;
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < METHOD_COUNT; i++)
        list_add(&list, describe_method(&methods[i]));
    return list;
}

static void release_options(handle *self) {
    gpuchunk_options_free(self->object);
}

const struct handle_kind options_kind = {"set of options", release_options};

static PyObject *make_options(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *method;
    const char *device;
    unsigned long long deadline;
    if (!PyArg_ParseTuple(arguments, "ssK", &method, &device, &deadline))
        return NULL;
    handle *self = handle_new(&options_kind, NULL);
    if (!self)
        return NULL;
    int status = gpuchunk_options_new(method, (gpuchunk_options **)&self->object);
    if (status == 0)
        status = gpuchunk_options_set_device(self->object, device);
    if (status == 0)
        status = gpuchunk_options_set_deadline(self->object, deadline);
    return handle_or_raise(self, status);
}

static PyObject *set_parameter(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *object;
    const char *name;
    const char *text;
    if (!PyArg_ParseTuple(arguments, "Oss", &object, &name, &text))
        return NULL;
    handle *options = handle_check(object, &options_kind);
    return options ? none_or_raise(gpuchunk_options_set_text(options->object, name, text)) : NULL;
}

PyMethodDef options_functions[] = {
    {"methods", list_methods, METH_NOARGS, NULL},
    {"options", make_options, METH_VARARGS, NULL},
    {"set_parameter", set_parameter, METH_VARARGS, NULL},
    {0},
};
