// What a file states about a node's outputs, and whether the rules agree.
#pragma once

#include <vector>

#include "infer/inference.h"

namespace esgen::infer {

// Whether GE's compiler has given the node to an engine. Then its descriptors are complete, and say more than a rule
// could: the compiler changes types and formats to those of the kernel.
bool IsCompiled(const Node &node);

// Like InfoOfDesc, for one of the node's output descriptors. A compiled tensor has the shape in which it is stored.
TensorInfo InfoOfOutput(const Node &node, const TensorDesc &desc, Scratch &scratch);

// A warning for each node whose rule contradicts what the file states, or what PyTorch expected of a tensor in an
// export of torchair's. A node that is computed from such a node gets none.
std::vector<Problem> Contradictions(Graph &graph);

}  // namespace esgen::infer
