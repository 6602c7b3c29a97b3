// `<package>._ops`: a capsule around the package's table of operators. It needs only Python's limited API.
#include <Python.h>

#include "esgen_table.h"

namespace {

int AddTable(PyObject *module) {
  PyObject *table = PyCapsule_New(const_cast<EsgenFunction *>(esgen_functions), ESGEN_CAPSULE_NAME, nullptr);
  const int status = PyModule_AddObjectRef(module, "table", table);
  Py_XDECREF(table);
  return status;
}

PyModuleDef_Slot slots[] = {{Py_mod_exec, reinterpret_cast<void *>(AddTable)}, {0, nullptr}};
PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_ops", nullptr, 0, nullptr, slots, nullptr, nullptr, nullptr};

}  // namespace

PyMODINIT_FUNC PyInit__ops() { return PyModuleDef_Init(&definition); }
