// Inference as passes ask for it. Each throws if a node is certainly wrong.
#pragma once

#include <vector>

#include "core/graph.h"

namespace esgen::rewrite {

// What GE's compiler does between its first two stages: writes defaults, types, shapes and formats into every node.
void InferAsCompiler(Graph &graph);

// The same, for inputs of these shapes.
void InferFromShapes(Graph &graph, const std::vector<Dims> &input_shapes);

// The same, for inputs that are like these tensors of another graph, down to the elements of constants.
void InferFromTensors(Graph &graph, const std::vector<Output *> &inputs);

}  // namespace esgen::rewrite
