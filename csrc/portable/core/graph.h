// The portable graph. Nodes never move and are freed only with their graph, so pointers to them are stable handles.
#pragma once

#include <cstdint>
#include <deque>
#include <list>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/node.h"

namespace esgen {

class Builder;
class Graph;

// How deep subgraphs may nest.
constexpr int kMaxNesting = 1000;

using GraphList = std::list<std::shared_ptr<Graph>>;

// Always held by a shared_ptr. Like a file, the root graph holds the subgraphs of every depth in one list, and nodes
// refer to them by name. A method that throws has changed nothing.
class Graph : public std::enable_shared_from_this<Graph> {
 public:
  explicit Graph(std::string name);
  Graph(const Graph &) = delete;
  Graph &operator=(const Graph &) = delete;
  ~Graph();

  const Schema &AddSchema(Schema schema);

  // The node has unconnected inputs and default descriptors. Its name is not checked.
  Node &AddNode(const Schema &schema, std::string node_name, size_t input_count, size_t output_count);
  void CheckOwn(const Node &node) const;
  void Rename(Node &node, std::string node_name);
  // Takes the node's edges and subgraphs with it.
  void Remove(Node &node);
  // Destroys the nodes from `position` on. Nothing before it may refer to them.
  void Truncate(size_t position);

  size_t NextPosition() const { return nodes_.size(); }
  std::vector<Node *> Nodes() const;
  // With the nodes of each subgraph after the node that owns it.
  std::vector<Node *> AllNodes() const;
  // Producers first, and otherwise in the order of adding. Throws on a cycle.
  std::vector<Node *> SortedNodes() const;
  Node *Find(std::string_view node_name);

  void Connect(Output &source, Node &target, int64_t slot);
  void Disconnect(Output &source, Node &target, int64_t slot);
  void AddControlEdge(Node &source, Node &target);  // Adding one twice adds it once.
  void CheckControlEdge(const Node &source, const Node &target) const;
  void RemoveControlEdge(Node &source, Node &target);
  // For a node that was just added, with checked arguments.
  void ConnectNew(Output &source, Node &target, size_t slot) {
    target.inputs[slot].source = &source;
    if (indexes_) IndexUse(*source.node, {&target, static_cast<int32_t>(slot)});
  }
  // The consumers of one output slot, or with kControl the nodes that wait for `node`.
  std::vector<Use> Uses(const Node &node, int32_t output);

  // Replaces the NetOutput with one that `results` feed, or adds the first.
  void SetOutputs(const std::vector<Output *> &results);

  // The graph itself unless it is a subgraph whose root lives.
  Graph &Root();
  const Graph &Root() const { return const_cast<Graph *>(this)->Root(); }
  // Moves `subgraph`, and those that it holds, to the root.
  void AddSubgraph(const std::shared_ptr<Graph> &subgraph);
  void AttachSubgraph(Node &owner, std::string slot, const std::shared_ptr<Graph> &subgraph);
  void DetachLastSubgraph(Node &owner);
  // Refuses one that a node still refers to.
  void RemoveSubgraph(std::string_view graph_name);
  // Searches the root's list, and may be called on any graph of the tree.
  std::shared_ptr<Graph> FindSubgraph(std::string_view graph_name) const;
  const GraphList &subgraphs() const { return subgraphs_; }
  // Puts this graph's direct subgraphs before the deeper ones, which is GE's order.
  void OrderSubgraphs();
  // Why this graph cannot become a subgraph of another; empty if it can.
  std::string AttachObstacle() const;

  const std::string name;
  Attrs attrs;
  // Removed nodes stay in these two, since finding them would cost each removal a search.
  std::vector<Node *> inputs;     // The input nodes, in the order of adding.
  std::vector<Output *> outputs;  // Null where an edge to the NetOutput was removed.
  Builder *builder = nullptr;     // The one that made this graph, for as long as it lives.

  // Encoded fields of a loaded file that have no member here: of this graph, and (on the root) of the model.
  std::string other_fields;
  std::optional<std::string> model_fields;

 private:
  struct Indexes;
  struct DestroyInPlace {
    void operator()(Node *node) const { node->~Node(); }
  };

  Indexes &BuildIndexes();
  void IndexUse(const Node &source, Use use);
  void UnindexUse(const Node &source, Use use);
  void SetSource(Node &target, size_t slot, Output *source);
  void ListOutputs(const Node &net_output);
  void Unlink(Node &node);
  void Adopt(std::shared_ptr<Graph> subgraph);
  std::shared_ptr<Graph> TakeSubgraph(std::string_view graph_name);
  std::shared_ptr<Graph> Release(std::string_view graph_name);
  void ReleaseHeldSubgraphs();
  void EraseSubgraph(std::string_view graph_name);

  std::deque<Schema> schemas_;
  Arena arena_;
  std::vector<std::unique_ptr<Node, DestroyInPlace>> nodes_;
  std::set<std::pair<uint32_t, uint32_t>> control_edges_;  // The positions of source and target.
  GraphList subgraphs_;
  std::unordered_map<std::string_view, GraphList::iterator> subgraphs_by_name_;
  std::weak_ptr<Graph> root_;
  bool is_subgraph_ = false;  // Stays set when the root dies.
  int nesting_ = 0;
  const Node *net_output_ = nullptr;  // The one that `outputs` mirrors. A file's own list stays until an edit.
  std::unique_ptr<Indexes> indexes_;  // Built by the first query that needs them, so that building pays nothing.
};

}  // namespace esgen
