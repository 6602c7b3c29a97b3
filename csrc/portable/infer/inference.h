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

// Graph calls these four.
void Forget(Node &node);
void ForgetOwner(Graph &subgraph);
// Before the first edit of a loaded graph: notes which operands the file's descriptors are valid for.
void FingerprintStoredDescs(Graph &root);
// Before an edge moves from one tensor to another, or to none. A layout spreads from a tensor to what is computed from
// it, so the move could change how a Conv2D far away reads its operands. If so, the layouts of such nodes are declared.
void KeepLayouts(const Output &from, const Output *to);

// Gives a new tensor the layout that was declared for the one that it replaces, if it has that shape and no layout.
void InheritLayout(const Output &from, Output &to);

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

// A slot's descriptor, with what inference knows now in place of what an edit has made stale. Inputs are numbered
// first.
DescPtr CurrentDesc(Node &node, size_t slot);

// What a file must say about the nodes of a graph and its subgraphs: their current descriptors, and `with_layouts`
// also the layouts of the nodes that are bound to one, such as Conv2D. Most nodes that need no change are left out.
using SlotDescs = std::unordered_map<const Node *, std::vector<DescPtr>>;
SlotDescs DescsToSave(const Graph &top, bool with_layouts);
std::vector<DescPtr> DescsToSave(Node &node);  // Empty if the node is left out.

}  // namespace esgen::infer
