#include "rewrite/pattern.h"

#include <algorithm>

#include "esgen_check.h"
#include "rewrite/journal.h"

namespace esgen::rewrite {
namespace {

bool IsInput(const Node &node) { return IsInputType(node.type()); }

const Port *FindDynamicPort(const Node &node) {
  for (const std::vector<Port> *ports : {&node.schema->inputs, &node.schema->outputs}) {
    for (const Port &port : *ports) {
      if (port.kind == ESGEN_DYNAMIC) return &port;
    }
  }
  return nullptr;
}

std::string RefusalOf(const Graph &graph, const std::vector<Output *> &results) {
  if (results.empty() || !std::all_of(results.begin(), results.end(), IsLive)) return "it lacks an output";
  for (const Node *node : graph.Nodes()) {
    if (!node->extras().subgraphs.empty()) return Concatenate({"its node '", node->name, "' has a subgraph"});
    if (!node->extras().control_inputs.empty()) return Concatenate({"its node '", node->name, "' has a control edge"});
    const Port *port = node->type() != "NetOutput" ? FindDynamicPort(*node) : nullptr;
    if (port != nullptr) return Concatenate({"its node '", node->name, "' has the dynamic port '", port->name, "'"});
  }
  return "";
}

Pattern::Part PartBehind(Output &result, const NodeSet &earlier) {
  const std::vector<Node *> nodes = Enclose({}, {&result}).nodes.list();
  const auto shared =
      std::find_if(nodes.begin(), nodes.end(), [&](const Node *node) { return earlier.Contains(*node); });
  return {&result, nodes, shared != nodes.end() ? *shared : nullptr};
}

// GE binds only the tensors that it passes on its way back from the outputs.
bool IsPassed(const Pattern &pattern, const Output &tensor) {
  return std::count(pattern.outputs.begin(), pattern.outputs.end(), &tensor) > 0 ||
         !pattern.graph->UsesOf(*tensor.node, tensor.index).empty();
}

}  // namespace

Pattern::Pattern(std::shared_ptr<Graph> pattern_graph, std::vector<Output *> captured)
    : graph(std::move(pattern_graph)), nodes(graph->Nodes()), captures(std::move(captured)) {
  const std::vector<Output *> results = graph->Results();
  refusal = RefusalOf(*graph, results);
  if (!refusal.empty()) return;

  NodeSet reached;
  for (auto result = results.begin(); result != results.end(); ++result) {
    const auto index = result - results.begin();
    if (IsInput(*(*result)->node)) {
      oddity = Concatenate({"output ", index, " of the pattern is one of its inputs, and does not count"});
      continue;
    }
    if (std::find(result + 1, results.end(), *result) != results.end()) {
      oddity = Concatenate({"output ", index, " of the pattern is listed twice, and counts once"});
    } else {
      outputs.push_back(*result);
    }
    if (reached.Contains(*(*result)->node)) continue;
    parts.push_back(PartBehind(**result, reached));
    for (Node *node : parts.back().nodes) reached.Add(*node);
  }
  if (parts.empty()) Fail({"pattern '", graph->name, "' has no operator to match: it only returns its input"});
  for (Node *node : graph->Inputs()) {
    if (reached.Contains(*node)) {
      inputs.push_back(&node->OutputAt(0));
    } else {
      oddity = Concatenate({"the pattern does not use its input '", node->name, "', which does not count"});
    }
  }
}

Output *Match::Find(const Node &pattern_node) const {
  const bool is_known = pattern_node.graph == pattern->graph.get() && pattern_node.position < bound.size();
  return is_known ? bound[pattern_node.position] : nullptr;
}

Output *Match::Find(const Output &pattern_tensor) const {
  Output *tensor = Find(*pattern_tensor.node);
  if (tensor == nullptr || IsInput(*pattern_tensor.node)) return tensor;
  const auto index = static_cast<size_t>(pattern_tensor.index);
  return index < tensor->node->outputs.size() ? &tensor->node->outputs[index] : nullptr;
}

Output &Match::Captured(size_t index) const {
  const std::vector<Output *> &captures = pattern->captures;
  if (index >= captures.size())
    Fail({"there is no capture ", index, ": pattern '", pattern->graph->name, "' captures ", captures.size()});
  const Output &captured = *captures[index];
  Output *tensor = Find(captured);
  if (tensor == nullptr)
    Fail({"capture ", index, " is of '", captured.node->name, "', which is not part of the match"});
  if (std::find(captures.begin() + index + 1, captures.end(), &captured) != captures.end()) {
    Warn(*graph, {"GE would fail to read capture ", index, ", since a later one is of the same tensor"});
  } else if (!IsPassed(*pattern, captured)) {
    Warn(*graph, {"GE would fail to read capture ", index, ", since the pattern neither uses nor returns that tensor"});
  }
  return *tensor;
}

std::vector<Node *> Match::Nodes() const {
  std::vector<Node *> found;
  found.reserve(bound.size());
  for (const Node *node : pattern->nodes) {
    if (bound[node->position] != nullptr && !IsInput(*node)) found.push_back(bound[node->position]->node);
  }
  return found;
}

std::vector<Output *> Match::FindAll(const std::vector<Output *> &pattern_tensors) const {
  std::vector<Output *> tensors;
  tensors.reserve(pattern_tensors.size());
  for (const Output *pattern_tensor : pattern_tensors) {
    if (Output *tensor = Find(*pattern_tensor)) tensors.push_back(tensor);
  }
  return tensors;
}

Region Match::ToRegion() const { return Enclose(FindAll(pattern->inputs), FindAll(pattern->outputs)); }

std::string Match::Describe() const {
  std::string pairs;
  for (const Node *node : pattern->nodes) {
    if (const Output *found = bound[node->position])
      pairs += Concatenate({"{", node->type(), ":", found->node->name, "}"});
  }
  return Concatenate({"[PatternName:", pattern->graph->name, "][MatchNodesPair]{", pairs, "}"});
}

}  // namespace esgen::rewrite
