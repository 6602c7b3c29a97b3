// Operator descriptors, to and from the plain tuples that esgen.prototypes works with.
#pragma once

#include "esgen_table.h"
#include "objects.h"

namespace esgen::python {

// A dict of Functions by operator type, for the table in a package's capsule.
Ref LoadFunctions(PyObject *capsule, PyObject *module_name, PyObject *describe);

// The tuple is `_core.Descriptor` in the stub.
Ref Describe(const EsgenFunction &entry);

// Like those of a compiled package, the entry lives as long as the process: graphs refer to it.
const EsgenFunction &Declare(PyObject *descriptor);

}  // namespace esgen::python
