// A graph in the clothes of an ONNX model, which is a format that Netron opens. It cannot be run.
#pragma once

#include <string>

#include "core/graph.h"

namespace esgen::python {

// An encoded ModelProto, with the types and shapes that inference knows.
std::string ViewerModel(const Graph &top);

}  // namespace esgen::python
