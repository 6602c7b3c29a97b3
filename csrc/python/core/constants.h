// Numbers, lists and arrays that stand for an operator's input.
#pragma once

#include "arguments.h"
#include "core/value.h"

namespace esgen::python {

// Whether it has no data type of its own, unlike an array.
bool IsUntyped(PyObject *object);

// The first TensorHolder among the items of a list or a tuple, or null.
PyObject *FirstHolderIn(PyObject *object);

// With DT_UNDEFINED, an array keeps its type and a number gets CANN's: DT_INT64 or DT_FLOAT.
Tensor ReadConstant(const Parameter &parameter, PyObject *object, DataType type = ge::DT_UNDEFINED);

// What CANN's Python package makes of it.
Tensor ReadCannConstant(const Parameter &parameter, PyObject *object);

}  // namespace esgen::python
