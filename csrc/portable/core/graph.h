// The portable graph. Nodes never move and are freed only with their graph, so pointers to them are stable handles.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/node.h"
#include "core/sequence.h"
#include "core/uses.h"
#include "esgen_error.h"

namespace esgen {

class Builder;
class Graph;
namespace infer {
class InferenceCache;
}

// How deep subgraphs may nest.
constexpr int kMaxNesting = 1000;

using GraphList = std::list<std::shared_ptr<Graph>>;

class CycleError : public Error {
 public:
  using Error::Error;
};

// Always held by a shared_ptr. Like a file, the root graph holds the subgraphs of every depth in one list, and nodes
// refer to them by name. A method that throws has changed nothing. Larger edits are in edit.h.
class Graph : public std::enable_shared_from_this<Graph> {
 public:
  explicit Graph(std::string name);
  Graph(const Graph &) = delete;
  Graph &operator=(const Graph &) = delete;
  ~Graph();

  // The graph's one copy of this schema.
  const Schema &AddSchema(const Schema &schema);

  // Every new node starts here, with its inputs unconnected. Its name is not checked.
  Node &Insert(const Schema &schema, std::string &&node_name, Attrs &&node_attrs);
  // For a node that exists elsewhere, in a file or a graph: the caller fills in all but the numbers of slots.
  Node &AddNode(const Schema &schema, std::string node_name, size_t input_count, size_t output_count);
  void CheckOwn(const Node &node) const;
  void Rename(Node &node, std::string node_name);
  // Takes the node's edges and subgraphs with it.
  void Remove(Node &node);
  // Destroys the nodes from `position` on. Nothing before it may refer to them.
  void Truncate(size_t position);
  // Removes every node and subgraph.
  void Clear();
  // Call these before and after each change to an input, an attribute or a descriptor of an existing node.
  void BeforeChange();
  void NoteChange(Node &node);

  size_t NextPosition() const { return nodes_.size(); }
  // Null if it was removed or rolled back.
  Node *NodeAt(size_t position) const {
    return position < nodes_.size() && !nodes_[position]->removed ? nodes_[position].get() : nullptr;
  }
  // In the order of adding, unless MoveAfter has changed that.
  std::vector<Node *> Nodes() const;
  void MoveAfter(const std::vector<Node *> &nodes, const Node &anchor);
  // With the nodes of each subgraph after the node that owns it.
  std::vector<Node *> AllNodes() const;
  // Producers first, and otherwise as in Nodes. Only a file can bring a cycle: the edges that close one are ignored,
  // and go to `cycle_edges` as pairs of producer and consumer.
  using Edges = std::vector<std::pair<Node *, Node *>>;
  std::vector<Node *> SortedNodes(Edges *cycle_edges = nullptr, bool control_edges = true) const;
  // The input nodes by their `index`.
  std::vector<Node *> Inputs() const;
  // What the graph returns; null where that is not connected.
  std::vector<Output *> Results() const;
  Node *NetOutput() const { return net_outputs_.empty() ? nullptr : net_outputs_.front(); }

  Node *Find(std::string_view node_name);
  // Whether Find is cheap from now on.
  bool names_are_indexed() const { return names_.has_value(); }
  // `wanted`, with a number if a node has that name.
  std::string UniqueName(std::string wanted);

  // Those that add an edge throw CycleError.
  void Connect(Output &source, Node &target, int64_t slot);
  void Disconnect(Output &source, Node &target, int64_t slot);  // With kControl at both ends, a control edge.
  // Whether or not the slot is connected. A null `source` disconnects it.
  // When an edge moves or goes, nodes keep the layouts in which they read their operands.
  void Reconnect(Output *source, Node &target, int64_t slot);
  void AddControlEdge(Node &source, Node &target);  // Adding one twice adds it once.
  void RemoveControlEdge(Node &source, Node &target);
  // These two check nothing. They are for a node that was just added, or a graph that is being loaded or copied.
  void ConnectNew(Output &source, Node &target, size_t slot) {
    target.inputs[slot].source = &source;
    added_in_order_ &= source.node->position < target.position;
    if (uses_) uses_->Add(*source.node, source.index, {&target, static_cast<int32_t>(slot)});
  }
  bool AwaitNew(Node &source, Node &target);  // False if the edge was there.

  // The consumers of one output slot, or with kControl the nodes that wait for `node`.
  UseIndex::Range UsesOf(const Node &node, int32_t output);
  // A copy, for those who change them.
  std::vector<Use> Uses(const Node &node, int32_t output);
  // Whether data and control edges lead from one of `from` to one of `to`, or a node is in both.
  bool Reaches(const std::vector<Node *> &from, const std::vector<Node *> &to);

  // Replaces the NetOutput with one that `results` feed, or adds the first.
  void SetOutputs(const std::vector<Output *> &results);

  // The graph itself unless it is a subgraph whose root lives.
  Graph &Root();
  const Graph &Root() const { return const_cast<Graph *>(this)->Root(); }
  bool is_subgraph() const { return is_subgraph_; }
  // Moves `subgraph`, and those that it holds, to the root.
  void AddSubgraph(const std::shared_ptr<Graph> &subgraph);
  void AttachSubgraph(Node &owner, std::string slot, const std::shared_ptr<Graph> &subgraph);
  void DetachLastSubgraph(Node &owner);
  // Refuses one that a node still refers to.
  void RemoveSubgraph(std::string_view graph_name);
  // Searches the root's list, and may be called on any graph of the tree.
  std::shared_ptr<Graph> FindSubgraph(std::string_view graph_name) const;
  // `wanted`, with a number if a graph of the tree has that name.
  std::string UniqueGraphName(std::string wanted);
  const GraphList &subgraphs() const { return subgraphs_; }
  // Puts this graph's direct subgraphs before the deeper ones, which is GE's order.
  void OrderSubgraphs();
  // Why this graph cannot become a subgraph of another; empty if it can.
  std::string AttachObstacle() const;

  const std::string name;
  Attrs attrs;
  // The two lists of a file. Removed nodes stay in them, since finding those would cost each removal a search.
  std::vector<Node *> inputs;         // The input nodes, in the order of adding.
  std::vector<Output *> outputs;      // Null where an edge to the NetOutput was removed.
  Builder *builder = nullptr;         // The latest one that made or edits this graph, for as long as it lives.
  uint64_t revision = 0;              // Counts the calls of NoteChange.
  uint64_t desc_revision = 0;         // Counts how often inference has written the descriptors.
  bool is_as_loaded = false;          // It has nodes from a file, and no graph of its tree has been edited.
  bool may_have_stale_descs = false;  // Then infer::CurrentDesc may differ from a slot's `desc`.
  bool checks = true;                 // Whether calls are refused for their types and shapes.
  std::shared_ptr<infer::InferenceCache> inference;

  // Encoded fields of a loaded file that have no member here: of this graph, and (on the root) of the model.
  std::string other_fields;
  std::optional<std::string> model_fields;

 private:
  friend class Transaction;
  class Search;
  struct DestroyInPlace {
    void operator()(Node *node) const { node->~Node(); }
  };
  // What an edge was before a change. A control edge was either absent, or came from `source`'s node.
  struct FormerEdge {
    Use use;
    Output *source;
    DescPtr desc;
    bool was_absent;
  };

  void BuildRanks();
  void RankBefore(Node &source, Node &target);
  void SetSource(Node &target, size_t slot, Output *source);
  void ListOutputs(const Node &net_output);
  void Unlink(Node &node);
  void Adopt(std::shared_ptr<Graph> subgraph);
  std::shared_ptr<Graph> TakeSubgraph(std::string_view graph_name);
  std::shared_ptr<Graph> Release(std::string_view graph_name);
  void ReleaseHeldSubgraphs();
  void EraseSubgraph(std::string_view graph_name);

  std::unordered_multimap<size_t, Schema> schemas_;  // By hash.
  Arena arena_;
  std::vector<std::unique_ptr<Node, DestroyInPlace>> nodes_;
  std::unordered_set<uint64_t> control_edges_;  // By EdgeKey.
  std::vector<Node *> net_outputs_;
  const Node *listed_output_ = nullptr;  // The NetOutput that `outputs` mirrors. A file's own list stays until an edit.
  size_t last_suffix_ = 0;
  bool added_in_order_ = true;  // No edge has ever led to an earlier position.

  GraphList subgraphs_;
  std::unordered_map<std::string_view, GraphList::iterator> subgraphs_by_name_;
  std::weak_ptr<Graph> root_;
  bool is_subgraph_ = false;  // Stays set when the root dies.
  int nesting_ = 0;

  // Each is built by the first call that needs it, so that building a graph pays nothing.
  std::optional<std::unordered_map<std::string_view, Node *>> names_;
  std::optional<UseIndex> uses_;
  std::optional<Sequence> ranks_, listing_;
  std::vector<uint64_t> marks_;  // By position, for Search.
  uint64_t last_mark_ = 0;
  std::optional<std::vector<FormerEdge>> journal_;  // While a Transaction lives.
};

}  // namespace esgen
