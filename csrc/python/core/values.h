// Stored attribute values, to and from Python.
#pragma once

#include "core/value.h"
#include "esgen_op.h"
#include "objects.h"

namespace esgen::python {

// None for a value that only the file format knows.
Ref ToPython(const Value &value);

// An EsgenAttrType, or -1 for a value that only the file format knows.
int TypeOf(const Value &value);

Value ReadValue(const std::string &name, EsgenAttrType type, PyObject *object);

// For an argument or a default of a descriptor.
Value ToValue(EsgenAttrType type, const EsgenValue &value);

}  // namespace esgen::python
