// `_core.Function`: the one callable behind every operator. It is given a descriptor, and has no code per operator.
#pragma once

#include "esgen_table.h"
#include "objects.h"

namespace esgen::python {

extern PyTypeObject function_type;
void InitFunctionType();

// `describe(function)` gives its esgen.Prototype, and is called when that is first needed.
Ref NewFunction(const EsgenFunction &entry, PyObject *module_name, PyObject *describe);

// Null for anything but a Function.
const EsgenFunction *EntryOf(PyObject *function);

}  // namespace esgen::python
