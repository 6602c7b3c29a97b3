// Stored attribute values, to and from Python.
#pragma once

#include "core/schema.h"
#include "objects.h"

namespace esgen::python {

// None for a value that only the file format knows.
Ref ToPython(const Value &value);

Value ReadValue(const std::string &name, EsgenAttrType type, PyObject *object);

}  // namespace esgen::python
