// Edits of a whole graph, under the builder, Python's Graph and the rewriter.
// One that throws has changed nothing. One that would make a cycle throws CycleError.
#pragma once

#include <functional>

#include "core/graph.h"

namespace esgen {

// Reconnects one input. If `source` has a layout, the node reads it in that layout, unless the slot declares one.
void SetInput(Node &node, int64_t slot, Output *source);

// Moves every consumer of `from`, graph outputs included, to `to`. New nodes take the place of the old one in the
// order.
void ReplaceAllUses(Graph &graph, Output &from, Output &to);

// The same, but for the consumers that `to` is computed from.
void InsertAfter(Graph &graph, Output &from, Output &to);

// Removes `node`, and gives the consumers of its output i `results[i]`, which may be null if it has none.
// What had to run before or after the node still does.
void ReplaceNode(Graph &graph, Node &node, const std::vector<Output *> &results);

// The nodes that GE runs for their own sake, such as the NetOutput. An unread update of a variable is not one.
std::vector<Node *> Targets(const Graph &graph);

// The targets and all that they read or wait for, in the order of Graph::SortedNodes.
std::vector<Node *> NeededNodes(const Graph &graph, std::vector<Node *> targets);

// Removes the nodes that the graph's targets do not need, apart from inputs. Returns how many.
size_t RemoveDeadNodes(Graph &graph);

struct Spliced {
  std::vector<Node *> nodes;      // The copies, producers first.
  std::vector<Output *> outputs;  // What stands for each output of the piece.
};

// Copies the nodes of `piece`, with their subgraphs, into `graph`, where `inputs[i]` stands for its i-th input.
// A copy has the name of its original, or what `name_of` makes of that; a name that is taken gets a number.
// A variable is its name, so it keeps that and is shared if `graph` has it.
Spliced Splice(Graph &graph, const Graph &piece, const std::vector<Output *> &inputs,
               const std::function<std::string(const Node &original)> &name_of = nullptr);

// Copies `nodes`, which are all of one graph, into `graph` with their subgraphs and the edges between them. A copy
// reads what `argument_for` gives for its original's source, and otherwise the copy of that source.
void CopyNodes(Graph &graph, const std::vector<Node *> &nodes,
               const std::function<Output *(const Output &source)> &argument_for);

// Replaces all but the name of `graph` with a copy of `from`. Constants share their bytes.
void Assign(Graph &graph, const Graph &from);
std::shared_ptr<Graph> Clone(const Graph &graph, std::string name);

// Joins edits into one: unless committed, it takes back the nodes that were added and the edges that were changed
// while it lived. Removing a node is final, so do that last. Transactions nest.
class Transaction {
 public:
  explicit Transaction(Graph &graph);
  Transaction(const Transaction &) = delete;
  Transaction &operator=(const Transaction &) = delete;
  ~Transaction();

  void Commit() { committed_ = true; }

 private:
  void Undo();

  Graph &graph_;
  const bool outermost_;
  const size_t first_node_;
  const size_t first_change_;
  bool committed_ = false;
};

}  // namespace esgen
