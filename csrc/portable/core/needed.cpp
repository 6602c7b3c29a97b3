// Which nodes of a graph run. It follows GE's NetOutputPass and PrunePass.
#include <algorithm>

#include "core/edit.h"
#include "esgen_check.h"

namespace esgen {
namespace {

bool IsFlagged(const Node &node, std::string_view attr_name) {
  const bool *flag = node.attrs.Get<bool>(attr_name);
  return flag != nullptr && *flag;
}

// GE takes an output that is named like an input for that input, changed in place. Null if there is no such input.
const Output *InPlaceSource(const Output &output) {
  const std::vector<std::string> inputs = BoundSlotNames(*output.node->schema, true);
  const std::vector<std::string> outputs = BoundSlotNames(*output.node->schema, false);
  const auto index = static_cast<size_t>(output.index);
  if (index >= outputs.size() || outputs[index].empty()) return nullptr;
  const size_t slot = std::find(inputs.begin(), inputs.end(), outputs[index]) - inputs.begin();
  return slot < std::min(inputs.size(), output.node->inputs.size()) ? output.node->inputs[slot].source : nullptr;
}

// GE keeps an in-place node that nothing reads. But it puts a node of its own behind the update of a variable, so that
// the update is read after all, by a node that no output needs.
bool IsKeptAsLeaf(const Node &node) {
  bool is_in_place = false;
  for (const Output &output : node.outputs) {
    const Output *source = InPlaceSource(output);
    is_in_place |= source != nullptr;
    // The count ends the walk on a cycle.
    for (size_t count = node.graph->NextPosition(); source != nullptr && count > 0; --count) {
      const Node &target = *source->node;
      const bool may_be_passed_variable = target.graph->is_subgraph() && IsInputType(target.type());
      if (target.IsVariable() || target.Is("RefData") || may_be_passed_variable) return false;
      source = InPlaceSource(*source);
    }
  }
  return is_in_place;
}

}  // namespace

std::vector<Node *> Targets(const Graph &graph) {
  const std::vector<Node *> nodes = graph.Nodes();
  std::vector<bool> is_read(graph.NextPosition());
  for (const Node *node : nodes) {
    for (size_t edge = 0; edge < node->EdgeCount(); ++edge) {
      if (const Node *producer = node->Producer(edge)) is_read[producer->position] = true;
    }
  }
  const bool keeps_leaves = graph.NetOutput() == nullptr || IsFlagged(*graph.NetOutput(), "_inner_net_output");
  std::vector<Node *> targets;
  for (Node *node : nodes) {
    const bool is_kept_leaf = !is_read[node->position] && (keeps_leaves || IsKeptAsLeaf(*node));
    if (is_kept_leaf || node->IsNetOutput() || IsFlagged(*node, "_force_skip_prune")) targets.push_back(node);
  }
  for (const Output *result : graph.NetOutput() == nullptr ? graph.Results() : std::vector<Output *>()) {
    if (result != nullptr) targets.push_back(result->node);
  }
  return targets;
}

std::vector<Node *> NeededNodes(const Graph &graph, std::vector<Node *> targets) {
  std::vector<bool> is_needed(graph.NextPosition());
  for (const Node *target : targets) graph.CheckOwn(*target);
  while (!targets.empty()) {
    const Node *node = targets.back();
    targets.pop_back();
    if (node == nullptr || is_needed[node->position]) continue;
    is_needed[node->position] = true;
    for (size_t edge = 0; edge < node->EdgeCount(); ++edge) targets.push_back(node->Producer(edge));
  }
  std::vector<Node *> nodes = graph.SortedNodes();
  nodes.erase(std::remove_if(nodes.begin(), nodes.end(), [&](Node *node) { return !is_needed[node->position]; }),
              nodes.end());
  return nodes;
}

size_t RemoveDeadNodes(Graph &graph) {
  if (graph.NetOutput() == nullptr && graph.outputs.empty()) Fail({"graph '", graph.name, "' has no outputs yet"});
  std::vector<Node *> targets = Targets(graph);
  for (Node *input : graph.Inputs()) targets.push_back(input);
  const std::vector<Node *> nodes = graph.SortedNodes(), needed = NeededNodes(graph, std::move(targets));
  auto next_needed = needed.rbegin();
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {  // Consumers first, so that none loses an input.
    if (next_needed != needed.rend() && *next_needed == *node) {
      ++next_needed;
    } else {
      graph.Remove(**node);
    }
  }
  return nodes.size() - needed.size();
}

}  // namespace esgen
