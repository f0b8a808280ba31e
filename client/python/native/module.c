#include "client/python/native/native.h"

#include "protocol/util.h"

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "gpuchunk._native",
                                     .m_size = -1};
    PyMethodDef *functions[] = {buffer_functions,  connection_functions, job_functions,
                                options_functions, result_functions,     signature_functions};
    PyObject *module = PyModule_Create(&definition);
    bool ok = module && handle_set_up(module) && error_set_up() &&
              PyModule_AddStringConstant(module, "version", gpuchunk_version()) == 0;
    for (size_t i = 0; ok && i < COUNT_OF(functions); i++)
        ok = PyModule_AddFunctions(module, functions[i]) == 0;
    if (!ok)
        Py_CLEAR(module);
    return module;
}
