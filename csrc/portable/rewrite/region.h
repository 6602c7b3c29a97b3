// A part of a graph that is to be replaced, and what can stand in the way of that.
#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "core/graph.h"

namespace esgen::rewrite {

// Distinct nodes in the order of adding. Most sets hold two or three, and do without a hash table.
class NodeSet {
 public:
  NodeSet() = default;
  explicit NodeSet(const std::vector<Node *> &nodes);

  void Add(Node &node);
  bool Contains(const Node &node) const;
  const std::vector<Node *> &list() const { return list_; }

 private:
  std::vector<Node *> list_;
  std::unordered_set<const Node *> index_;
};

struct Region {
  std::vector<Output *> inputs;
  std::vector<Output *> outputs;
  NodeSet nodes;  // From the outputs backwards, breadth first.
};

// The ends of a boundary. These throw if the node has no such data output, or no such connected input.
Output &DataOutput(Node &node, int64_t index);
Output &SourceOf(Node &node, int64_t slot);

// What lies behind `outputs`, as far as the nodes that produce `inputs`. Throws unless all are in one graph.
Region Enclose(std::vector<Output *> inputs, std::vector<Output *> outputs);

// One node, with an input for each connected slot if `replacement` has that many, and else for each distinct tensor.
Region EncloseNode(Node &node, const Graph &replacement);

// A node with no output of the region, and a consumer that it has outside.
struct Leak {
  Node *node = nullptr;
  Node *consumer = nullptr;

  explicit operator bool() const { return node != nullptr; }
  std::string Describe() const;
};
Leak FindLeak(const Region &region);

// Whether a path of data or control edges leaves these nodes and returns, so that fusing them would close a cycle.
bool PathReturns(const NodeSet &nodes);

// Why these nodes of one graph cannot become one; empty if they can.
std::string FusionObstacle(const std::vector<Node *> &nodes);

}  // namespace esgen::rewrite
