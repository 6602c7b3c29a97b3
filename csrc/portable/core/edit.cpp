#include "core/edit.h"

#include <algorithm>

#include "esgen_check.h"
#include "infer/inference.h"

namespace esgen {
namespace {

void CheckTensor(const Graph &graph, const Output &output) {
  graph.CheckOwn(*output.node);
  if (output.index == kControl) Fail({"node '", output.node->name, "' has no outputs"});
}

void MoveUses(Graph &graph, Output &from, const std::vector<Use> &uses, Output &to) {
  Transaction transaction(graph);
  for (const Use use : uses) graph.Reconnect(&to, *use.node, use.slot);
  transaction.Commit();
  if (graph.NetOutput() == nullptr) std::replace(graph.outputs.begin(), graph.outputs.end(), &from, &to);
}

// Nodes that no edge orders run in stored order. That decides whether a read of a variable comes before an update.
void TakePlace(Graph &graph, std::vector<Node *> new_nodes, const Node &old_node) {
  std::sort(new_nodes.begin(), new_nodes.end(), [](const Node *a, const Node *b) { return a->position < b->position; });
  if (!new_nodes.empty()) graph.MoveAfter(new_nodes, old_node);
}

// It stops counting early, since a shared operand may have thousands.
bool HasAtMostUses(const Node &node, size_t count) {
  for (int32_t output = kControl; output < static_cast<int32_t>(node.outputs.size()); ++output) {
    for ([[maybe_unused]] const Use use : node.graph->UsesOf(node, output)) {
      if (count-- == 0) return false;
    }
  }
  return true;
}

// The nodes that exist only to compute `results`, which nothing consumes yet. The search stops at `old_node`.
std::vector<Node *> NodesJustFor(const std::vector<Output *> &results, const Node *old_node) {
  std::vector<Node *> nodes;
  std::unordered_map<Node *, size_t> uses_seen;
  std::unordered_set<Node *> found;
  const auto consider = [&](Node *node, size_t new_uses) {
    if (node == nullptr || node == old_node || IsInputType(node->type()) || node->IsVariable()) return;
    if (HasAtMostUses(*node, uses_seen[node] += new_uses) && found.insert(node).second) nodes.push_back(node);
  };
  for (const Output *result : results) consider(result != nullptr ? result->node : nullptr, 0);
  for (size_t next = 0; next < nodes.size(); ++next) {
    for (size_t edge = 0; edge < nodes[next]->EdgeCount(); ++edge) consider(nodes[next]->Producer(edge), 1);
  }
  return nodes;
}

// New nodes wait for what `node` waited for. Where a result was there before, or there is none, what follows waits.
void PassOnControlEdges(Graph &graph, Node &node, const std::vector<Output *> &results,
                        const std::vector<Node *> &new_nodes) {
  const std::vector<Node *> awaited = node.extras().control_inputs;
  const std::vector<Use> successors = graph.Uses(node, kControl);
  if (!awaited.empty()) {
    std::vector<Node *> waiting = new_nodes;
    const std::unordered_set<Node *> fresh(waiting.begin(), waiting.end());
    for (size_t i = 0; i < results.size(); ++i) {
      if (results[i] == nullptr || fresh.count(results[i]->node) > 0) continue;
      for (const Use use : graph.UsesOf(node, static_cast<int32_t>(i))) waiting.push_back(use.node);
    }
    for (size_t i = 0; fresh.empty() && i < successors.size(); ++i) waiting.push_back(successors[i].node);
    for (Node *target : waiting) {
      for (Node *source : awaited) graph.AddControlEdge(*source, *target);
    }
  }
  for (const Use successor : successors) {
    for (const Output *result : results) {
      if (result != nullptr) graph.AddControlEdge(*result->node, *successor.node);
    }
  }
}

}  // namespace

void SetInput(Node &node, int64_t slot, Output *source) {
  Input &input = node.InputAt(slot);
  const DescPtr former = input.desc;
  const bool moves = input.source != nullptr && source != nullptr;
  node.graph->Reconnect(source, node, slot);
  if (!moves || input.desc == former || !infer::InfoOf(*source).has_layout()) return;
  input.desc = former;  // Reconnect has pinned the old layout, but the caller means the new tensor's.
  node.graph->NoteChange(node);
}

void ReplaceAllUses(Graph &graph, Output &from, Output &to) {
  CheckTensor(graph, from);
  CheckTensor(graph, to);
  const std::vector<Node *> new_nodes = NodesJustFor({&to}, from.node);
  MoveUses(graph, from, graph.Uses(*from.node, from.index), to);
  TakePlace(graph, new_nodes, *from.node);
  if (!new_nodes.empty()) infer::InheritLayout(from, to);
}

void InsertAfter(Graph &graph, Output &from, Output &to) {
  CheckTensor(graph, from);
  CheckTensor(graph, to);
  std::vector<Use> uses = graph.Uses(*from.node, from.index);
  const auto feeds_it = [&](Use use) { return graph.Reaches({use.node}, {to.node}); };
  uses.erase(std::remove_if(uses.begin(), uses.end(), feeds_it), uses.end());
  MoveUses(graph, from, uses, to);
}

void ReplaceNode(Graph &graph, Node &node, const std::vector<Output *> &results) {
  graph.CheckOwn(node);
  if (node.IsNetOutput()) Fail({"node '", node.name, "' cannot be replaced: set the graph's outputs"});
  if (results.size() != node.outputs.size())
    Fail({"node '", node.name, "' has ", node.outputs.size(), " outputs, but ", results.size(), " were given"});
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i] != nullptr) {
      CheckTensor(graph, *results[i]);
      if (graph.Reaches({&node}, {results[i]->node}))
        throw CycleError(
            Concatenate({"'", results[i]->node->name, "' depends on '", node.name, "', which it replaces"}));
    } else if (!graph.UsesOf(node, static_cast<int32_t>(i)).empty()) {
      Fail({"output ", i, " of node '", node.name, "' is in use, and has no replacement"});
    }
  }
  const std::vector<Node *> new_nodes = NodesJustFor(results, &node);
  Transaction transaction(graph);
  PassOnControlEdges(graph, node, results, new_nodes);
  for (Output &output : node.outputs) {
    if (Output *result = results[output.index]) MoveUses(graph, output, graph.Uses(node, output.index), *result);
  }
  transaction.Commit();
  TakePlace(graph, new_nodes, node);
  const std::unordered_set<Node *> is_new(new_nodes.begin(), new_nodes.end());
  for (const Output &output : node.outputs) {
    Output *result = results[output.index];
    if (result != nullptr && is_new.count(result->node) > 0) infer::InheritLayout(output, *result);
  }
  graph.Remove(node);
}

Transaction::Transaction(Graph &graph)
    : graph_(graph),
      outermost_(!graph.journal_),
      first_node_(graph.NextPosition()),
      first_change_(outermost_ ? 0 : graph.journal_->size()) {
  if (outermost_) graph.journal_.emplace();
}

Transaction::~Transaction() {
  if (!committed_) Attempt([&] { Undo(); });
  if (outermost_) graph_.journal_.reset();
}

void Transaction::Undo() {
  std::vector<Graph::FormerEdge> &journal = *graph_.journal_;
  for (size_t i = journal.size(); i-- > first_change_;) {
    const auto [use, source, desc, was_absent] = Graph::FormerEdge(journal[i]);
    if (use.node->removed || (source != nullptr && source->node->removed)) continue;
    if (use.slot != kControl) {
      if (source != nullptr) graph_.RankBefore(*source->node, *use.node);
      graph_.SetSource(*use.node, use.slot, source);
      use.node->inputs[use.slot].desc = desc;
      graph_.NoteChange(*use.node);
    } else {
      was_absent ? graph_.RemoveControlEdge(*source->node, *use.node) : graph_.AddControlEdge(*source->node, *use.node);
    }
  }
  for (size_t position = graph_.NextPosition(); position-- > first_node_;) {
    if (Node *node = graph_.NodeAt(position)) graph_.Remove(*node);
  }
  journal.resize(first_change_);
}

}  // namespace esgen
