// The two dumps that are not simply the file as text.
#pragma once

#include "core/graph.h"
#include "io/dump/text.h"

namespace esgen::dump {

// 0, ONNX's UNDEFINED, for the types that GE does not translate.
int OnnxType(DataType type);

// The nodes and edges as an ONNX model in text form, for viewers. Each subgraph is one more node of the top graph.
void PrintOnnx(const Graph &top, Buffer &buffer);

// One line for each node. A comment at its end says what is known of the output.
void PrintReadable(const Graph &top, Buffer &buffer);

}  // namespace esgen::dump
