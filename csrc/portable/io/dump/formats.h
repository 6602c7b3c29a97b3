// The two dumps that are not simply the file as text.
#pragma once

#include <string>

#include "core/graph.h"

namespace esgen::dump {

// The nodes and edges as an ONNX model in text form, for viewers. Each subgraph is one more node of the top graph.
std::string OnnxText(const Graph &top);

// One line for each node.
std::string Readable(const Graph &top);

}  // namespace esgen::dump
