// Turns the arguments of one operator call into a node.
#pragma once

#include "arguments.h"
#include "core/builder.h"
#include "esgen_table.h"

namespace esgen::python {

struct Added {
  PyObject *owner;  // The esgen.GraphBuilder, which the arguments keep alive.
  Builder *builder;
  Node *node;
};

// `arguments` are in the order of `function.parameters`, with null for those left out. A failure changes nothing.
Added CallOperator(const EsgenFunction &function, PyObject *const *arguments, Scratch &scratch);

// `+ - * /` for TensorHolder.
extern PyNumberMethods *const kArithmetic;

}  // namespace esgen::python
