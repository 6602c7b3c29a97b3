// The types, shapes and formats of a graph's tensors. A node is inferred when a call makes it or when somebody asks,
// and forgotten when it, or anything that it is computed from, changes. So the answers are always current.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/graph.h"
#include "infer/tensor_info.h"

namespace esgen::infer {

// Valid until the graph next changes. Nothing is known of a wrong node's outputs.
const TensorInfo &InfoOf(const Output &output);

// For a node that a call has just made. Throws if it is certainly wrong, unless the graph's checks are off.
void CheckCall(Node &node);
// The same for all the nodes of a graph.
void CheckNodes(Graph &graph);

// For a new node with constants that were made from untyped numbers: the type that each of those should
// have, by input slot. That is the type of a tensor which it must agree with, or DT_UNDEFINED.
std::vector<DataType> TypesForNumbers(Node &node, const std::function<bool(const Node &)> &is_number);

// Graph calls these two.
void Forget(Node &node);
void ForgetOwner(Graph &subgraph);

struct Problem {
  Node *node;
  bool is_error;
  std::string message;
};

// What the rules and the prototypes' type lists have against a node, or against all nodes of a graph and its subgraphs.
std::vector<Problem> ProblemsOf(Node &node);
std::vector<Problem> ProblemsOf(Graph &graph);

// Declares these shapes for inputs, and then writes all that is known into the descriptors of the graph and its
// subgraphs, as GE's inference does. If CheckNodes throws, nothing has changed.
void WriteDescs(Graph &graph, const std::map<Node *, Dims> &input_shapes = {});

// What a file must say about the nodes that are bound to a layout, such as Conv2D, in a graph and its subgraphs:
// for each, its input and then its output descriptors.
using SlotDescs = std::unordered_map<const Node *, std::vector<DescPtr>>;
SlotDescs DescsToSave(const Graph &top);
std::vector<DescPtr> DescsToSave(Node &node);  // Empty if the file says what the node does.

}  // namespace esgen::infer
