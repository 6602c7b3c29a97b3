// `_core.Holder`, the base of esgen.TensorHolder: one output of a node in the making.
#pragma once

#include "core/builder.h"
#include "objects.h"

namespace esgen::python {

struct Holder {
  PyObject head;
  PyObject *owner;  // The esgen.GraphBuilder, which keeps the two below alive.
  Builder *builder;
  Output *output;
};

extern PyTypeObject holder_type;
void InitHolderType(PyNumberMethods *arithmetic);

// Null for anything but a TensorHolder.
inline Holder *AsHolder(PyObject *object) {
  return Py_IS_TYPE(object, classes.holder) ? reinterpret_cast<Holder *>(object) : nullptr;
}

Ref NewHolder(PyObject *owner, Builder &builder, Output &output);

}  // namespace esgen::python
