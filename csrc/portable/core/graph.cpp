// A graph's own nodes and edges.
#include "core/graph.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "esgen_error.h"

namespace esgen {
namespace {

// The producer at the end of a node's `edge`th incoming edge: data edges first, then control edges. May be null.
Node *Producer(const Node &node, size_t edge) {
  if (edge >= node.inputs.size()) return node.extras().control_inputs[edge - node.inputs.size()];
  return node.inputs[edge].source != nullptr ? node.inputs[edge].source->node : nullptr;
}

size_t EdgeCount(const Node &node) { return node.inputs.size() + node.extras().control_inputs.size(); }

Use UseOf(Node &node, size_t edge) {
  return {&node, edge < node.inputs.size() ? static_cast<int32_t>(edge) : kControl};
}

}  // namespace

struct Graph::Indexes {
  std::unordered_map<std::string_view, Node *> nodes_by_name;
  // Ordered by producer, its output, then consumer, so that wide fan-out costs no scans.
  using Edge = std::tuple<uint32_t, int32_t, uint32_t, int32_t>;
  std::set<Edge> edges;

  static Edge EdgeOf(const Node &source, Use use) {
    const int32_t output = use.slot == kControl ? kControl : use.node->inputs[use.slot].source->index;
    return {source.position, output, use.node->position, use.slot};
  }
};

Graph::Graph(std::string name) : name(std::move(name)) {}

Graph::~Graph() { ReleaseHeldSubgraphs(); }

const Schema &Graph::AddSchema(Schema schema) { return schemas_.emplace_back(std::move(schema)); }

Node &Graph::AddNode(const Schema &schema, std::string node_name, size_t input_count, size_t output_count) {
  const auto position = static_cast<uint32_t>(nodes_.size());
  std::unique_ptr<Node, DestroyInPlace> made(new (arena_.Allocate<Node>(1)) Node(
      *this, arena_, schema, std::move(node_name), position, input_count, output_count));
  Node &node = *nodes_.emplace_back(std::move(made));
  if (indexes_) indexes_->nodes_by_name.emplace(node.name, &node);
  return node;
}

void Graph::Rename(Node &node, std::string node_name) {
  CheckOwn(node);
  if (indexes_) indexes_->nodes_by_name.erase(node.name);
  node.name = std::move(node_name);
  if (indexes_) indexes_->nodes_by_name.emplace(node.name, &node);
}

void Graph::Remove(Node &node) {
  CheckOwn(node);
  for (int32_t output = kControl; output < static_cast<int32_t>(node.outputs.size()); ++output) {
    for (const Use use : Uses(node, output)) {
      output == kControl ? RemoveControlEdge(node, *use.node) : SetSource(*use.node, use.slot, nullptr);
    }
  }
  Unlink(node);
  node.removed = true;
}

void Graph::Truncate(size_t position) {
  for (; nodes_.size() > position; nodes_.pop_back()) Unlink(*nodes_.back());
}

// Drops the node's incoming edges, its subgraphs and its name.
void Graph::Unlink(Node &node) {
  for (size_t slot = 0; slot < node.inputs.size(); ++slot) SetSource(node, slot, nullptr);
  for (Node *source : node.extras().control_inputs) RemoveControlEdge(*source, node);
  while (!node.extras().subgraphs.empty()) DetachLastSubgraph(node);
  if (indexes_) indexes_->nodes_by_name.erase(node.name);
}

std::vector<Node *> Graph::Nodes() const {
  std::vector<Node *> nodes;
  nodes.reserve(nodes_.size());
  for (const auto &node : nodes_) {
    if (!node->removed) nodes.push_back(node.get());
  }
  return nodes;
}

std::vector<Node *> Graph::SortedNodes() const {
  enum State : uint8_t { kNew, kOpen, kDone };
  std::vector<State> states(nodes_.size(), kNew);
  std::vector<std::pair<Node *, size_t>> path;  // Each open node, with the next of its edges to follow.
  std::vector<Node *> sorted;
  const auto enter = [&](Node *node) {
    if (node == nullptr || states[node->position] == kDone) return;
    if (states[node->position] == kOpen) Fail({"graph '", name, "' has a cycle through node '", node->name, "'"});
    states[node->position] = kOpen;
    path.emplace_back(node, 0);
  };
  for (Node *start : Nodes()) {
    for (enter(start); !path.empty();) {
      auto &[node, edge] = path.back();
      if (edge < EdgeCount(*node)) {
        enter(Producer(*node, edge++));
      } else {
        states[node->position] = kDone;
        sorted.push_back(node);
        path.pop_back();
      }
    }
  }
  return sorted;
}

Node *Graph::Find(std::string_view node_name) {
  const auto &nodes = BuildIndexes().nodes_by_name;
  const auto found = nodes.find(node_name);
  return found == nodes.end() ? nullptr : found->second;
}

void Graph::Connect(Output &source, Node &target, int64_t slot) {
  CheckOwn(*source.node);
  CheckOwn(target);
  if (source.index == kControl) Fail({"node '", source.node->name, "' has no output to connect"});
  if (source.node == &target) Fail({"node '", target.name, "' cannot be its own input"});
  if (target.InputAt(slot).source != nullptr)
    Fail({"input ", slot, " of node '", target.name, "' is already connected"});
  SetSource(target, slot, &source);
}

void Graph::Disconnect(Output &source, Node &target, int64_t slot) {
  CheckOwn(target);
  if (target.InputAt(slot).source != &source) {
    Fail({"input ", slot, " of node '", target.name, "' is not connected to output ", source.index, " of '",
          source.node->name, "'"});
  }
  SetSource(target, slot, nullptr);
}

void Graph::SetSource(Node &target, size_t slot, Output *source) {
  Input &input = target.inputs[slot];
  if (input.source != nullptr) UnindexUse(*input.source->node, UseOf(target, slot));
  input.source = nullptr;
  if (source != nullptr) ConnectNew(*source, target, slot);

  // GE tells from the descriptor, not from the edge, whether an optional input is there.
  const Port *port = PortOfSlot(target.schema->inputs, slot);
  if (port != nullptr && port->kind == ESGEN_OPTIONAL && IsAbsent(Deref(input.desc)) == (source != nullptr)) {
    input.desc = source != nullptr ? PresentDesc() : AbsentDesc();
  }
  if (&target == net_output_) {
    outputs[slot] = source;
  } else if (target.type() == "NetOutput") {
    ListOutputs(target);
  }
}

void Graph::ListOutputs(const Node &net_output) {
  net_output_ = &net_output;
  outputs.clear();
  for (const Input &input : net_output.inputs) outputs.push_back(input.source);
}

void Graph::SetOutputs(const std::vector<Output *> &results) {
  std::vector<bool> is_const;
  for (const Output *result : results) {
    CheckOwn(*result->node);
    if (result->index == kControl || result->node->type() == "NetOutput")
      Fail({"node '", result->node->name, "' has no output that graph '", name, "' could return"});
    is_const.push_back(result->node->IsConstant());
  }
  // A builder's graph has none yet, and is spared the search.
  const auto is_net_output = [](const auto &node) { return !node->removed && node->type() == "NetOutput"; };
  const bool is_new = builder != nullptr && net_output_ == nullptr;
  const auto old = is_new ? nodes_.end() : std::find_if(nodes_.begin(), nodes_.end(), is_net_output);
  Node *replaced = old != nodes_.end() ? old->get() : nullptr;
  std::string node_name = replaced != nullptr ? replaced->name : "NetOutput_" + name;
  if (!is_new && Find(node_name) != replaced) Fail({"graph '", name, "' already has a node named '", node_name, "'"});

  Schema schema;
  schema.type = "NetOutput";
  schema.inputs.push_back({"x", ESGEN_DYNAMIC, results.size()});
  std::vector<Input> old_inputs;
  std::vector<Node *> awaited;
  if (replaced != nullptr) {
    old_inputs.assign(replaced->inputs.begin(), replaced->inputs.end());
    awaited = replaced->extras().control_inputs;
    Remove(*replaced);
  }
  Node &node = AddNode(AddSchema(std::move(schema)), std::move(node_name), results.size(), 0);
  if (replaced != nullptr) {
    node.attrs = replaced->attrs;
  } else {
    node.attrs.Set("_datadump_original_op_names", std::vector<std::string>());  // As GE's builder leaves them.
    node.attrs.Set("true_branch_stream", int64_t{0});
  }
  node.attrs.Set("is_input_const", std::move(is_const));
  for (size_t slot = 0; slot < results.size(); ++slot) {
    ConnectNew(*results[slot], node, slot);
    if (slot < old_inputs.size() && old_inputs[slot].source == results[slot]) node.inputs[slot] = old_inputs[slot];
  }
  for (Node *source : awaited) AddControlEdge(*source, node);
  ListOutputs(node);
}

void Graph::CheckControlEdge(const Node &source, const Node &target) const {
  CheckOwn(source);
  CheckOwn(target);
  if (&source == &target) Fail({"node '", target.name, "' cannot wait for itself"});
}

void Graph::AddControlEdge(Node &source, Node &target) {
  CheckControlEdge(source, target);
  if (!control_edges_.emplace(source.position, target.position).second) return;
  target.mutable_extras().control_inputs.push_back(&source);
  if (indexes_) IndexUse(source, {&target, kControl});
}

void Graph::RemoveControlEdge(Node &source, Node &target) {
  CheckOwn(source);
  CheckOwn(target);
  if (control_edges_.erase({source.position, target.position}) == 0) {
    Fail({"there is no control edge from '", source.name, "' to '", target.name, "'"});
  }
  target.DropControlInput(source);
  UnindexUse(source, {&target, kControl});
}

std::vector<Use> Graph::Uses(const Node &node, int32_t output) {
  const auto &edges = BuildIndexes().edges;
  std::vector<Use> uses;
  for (auto edge = edges.lower_bound({node.position, output, 0, kControl}); edge != edges.end(); ++edge) {
    const auto &[source, source_slot, target, slot] = *edge;
    if (source != node.position || source_slot != output) break;
    uses.push_back({nodes_[target].get(), slot});
  }
  return uses;
}

Graph::Indexes &Graph::BuildIndexes() {
  if (indexes_) return *indexes_;
  indexes_ = std::make_unique<Indexes>();
  for (Node *node : Nodes()) {
    indexes_->nodes_by_name.emplace(node->name, node);
    for (size_t edge = 0; edge < EdgeCount(*node); ++edge) {
      if (const Node *source = Producer(*node, edge)) IndexUse(*source, UseOf(*node, edge));
    }
  }
  return *indexes_;
}

void Graph::IndexUse(const Node &source, Use use) { indexes_->edges.insert(Indexes::EdgeOf(source, use)); }

void Graph::UnindexUse(const Node &source, Use use) {
  if (indexes_) indexes_->edges.erase(Indexes::EdgeOf(source, use));
}

void Graph::CheckOwn(const Node &node) const {
  if (node.graph != this || node.removed) Fail({"node '", node.name, "' is not in graph '", name, "'"});
}

}  // namespace esgen
