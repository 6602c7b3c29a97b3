#include "rewrite/region.h"

#include <algorithm>

#include "esgen_error.h"
#include "rewrite/inherit.h"

namespace esgen::rewrite {
namespace {

constexpr size_t kMaxUnindexed = 16;

template <typename RuleValue>
bool Holds(const std::vector<RuleValue *> &items, const RuleValue *item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

NodeSet ProducersOf(const std::vector<Output *> &tensors) {
  NodeSet producers;
  for (const Output *tensor : tensors) producers.Add(*tensor->node);
  return producers;
}

// Whether all paths from these nodes lead through one of them. A path that returned would then close a cycle.
bool HasOneExit(const NodeSet &nodes) {
  const auto is_exit = [&](const Node *node) {
    bool has_successor = false;
    for (int32_t output = kControl; output < static_cast<int32_t>(node->outputs.size()); ++output) {
      for (const Use use : node->graph->UsesOf(*node, output)) {
        if (!nodes.Contains(*use.node)) return true;
        has_successor = true;
      }
    }
    return !has_successor;
  };
  return std::count_if(nodes.list().begin(), nodes.list().end(), is_exit) == 1;
}

}  // namespace

NodeSet::NodeSet(const std::vector<Node *> &nodes) {
  for (Node *node : nodes) Add(*node);
}

void NodeSet::Add(Node &node) {
  if (Contains(node)) return;
  if (list_.empty()) list_.reserve(4);
  list_.push_back(&node);
  if (list_.size() > kMaxUnindexed) index_.insert(list_.begin() + index_.size(), list_.end());
}

bool NodeSet::Contains(const Node &node) const {
  return index_.empty() ? Holds(list_, &node) : index_.count(&node) > 0;
}

Output &DataOutput(Node &node, int64_t index) {
  if (index == kControl) Fail({"node '", node.name, "' has no output ", index});
  return node.OutputAt(index);
}

Output &SourceOf(Node &node, int64_t slot) {
  Output *source = node.InputAt(slot).source;
  if (source == nullptr) Fail({"input ", slot, " of node '", node.name, "' is not connected"});
  return *source;
}

Region Enclose(std::vector<Output *> inputs, std::vector<Output *> outputs) {
  if (outputs.empty()) Fail({"the boundary has no output"});
  const NodeSet producers = ProducersOf(inputs);
  NodeSet nodes = ProducersOf(outputs);
  const Graph &graph = *outputs[0]->node->graph;
  for (const Node *node : nodes.list()) graph.CheckOwn(*node);
  for (const Node *node : producers.list()) graph.CheckOwn(*node);
  for (size_t next = 0; next < nodes.list().size(); ++next) {
    for (const Input &input : nodes.list()[next]->inputs) {
      if (input.source != nullptr && !producers.Contains(*input.source->node)) nodes.Add(*input.source->node);
    }
  }
  return {std::move(inputs), std::move(outputs), std::move(nodes)};
}

Region EncloseNode(Node &node, const Graph &replacement) {
  const auto is_connected = [](const Input &input) { return input.source != nullptr; };
  const size_t connected = std::count_if(node.inputs.begin(), node.inputs.end(), is_connected);
  const bool merge = replacement.Inputs().size() != connected;
  Region region;
  std::unordered_set<const Output *> seen;
  for (const Input &input : node.inputs) {
    if (input.source != nullptr && (!merge || seen.insert(input.source).second)) region.inputs.push_back(input.source);
  }
  for (Output &output : node.outputs) region.outputs.push_back(&output);
  region.nodes.Add(node);
  return region;
}

std::string Leak::Describe() const {
  if (consumer->type() == "NetOutput") return Concatenate({"'", node->name, "' is also an output of the graph"});
  return Concatenate({"'", node->name, "' also feeds '", consumer->name, "', which is outside"});
}

Leak FindLeak(const Region &region) {
  const NodeSet last_nodes = ProducersOf(region.outputs);
  for (Node *node : region.nodes.list()) {
    if (last_nodes.Contains(*node)) continue;
    for (const Output &output : node->outputs) {
      for (const Use use : node->graph->UsesOf(*node, output.index)) {
        if (!region.nodes.Contains(*use.node)) return {node, use.node};
      }
    }
  }
  return {};
}

bool PathReturns(const NodeSet &nodes) {
  if (HasOneExit(nodes)) return false;
  std::vector<Node *> before, after;
  for (const Node *node : nodes.list()) {
    for (const Input &input : node->inputs) {
      if (input.source != nullptr && !nodes.Contains(*input.source->node)) before.push_back(input.source->node);
    }
    for (Node *source : node->extras().control_inputs) {
      if (!nodes.Contains(*source)) before.push_back(source);
    }
    for (int32_t output = kControl; output < static_cast<int32_t>(node->outputs.size()); ++output) {
      for (const Use use : node->graph->UsesOf(*node, output)) {
        if (!nodes.Contains(*use.node)) after.push_back(use.node);
      }
    }
  }
  return nodes.list()[0]->graph->Reaches(after, before);
}

std::string FusionObstacle(const std::vector<Node *> &nodes) {
  if (nodes.empty()) return "there are no nodes to fuse";
  for (const Node *node : nodes) {
    if (node->removed || node->graph != nodes[0]->graph)
      return Concatenate({"node '", node->name, "' is not in graph '", nodes[0]->graph->name, "'"});
  }
  const std::string conflict = ScopeConflict(nodes);
  if (!conflict.empty()) return conflict;
  return PathReturns(NodeSet(nodes)) ? "a path leaves the nodes and returns, so fusing them would make a cycle" : "";
}

}  // namespace esgen::rewrite
