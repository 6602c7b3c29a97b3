#include "core/edit.h"

#include <algorithm>

#include "esgen_check.h"

namespace esgen {
namespace {

void CheckTensor(const Graph &graph, const Output &output) {
  graph.CheckOwn(*output.node);
  if (output.index == kControl) Fail({"node '", output.node->name, "' has no outputs"});
}

void MoveUses(Graph &graph, const std::vector<Use> &uses, Output &to) {
  Transaction transaction(graph);
  for (const Use use : uses) graph.Reconnect(&to, *use.node, use.slot);
  transaction.Commit();
}

// The nodes that exist only to compute `results`, which nothing consumes yet.
std::vector<Node *> NodesJustFor(Graph &graph, const std::vector<Output *> &results) {
  std::vector<Node *> nodes;
  std::unordered_map<Node *, size_t> uses_left;
  const auto consider = [&](Node *node, size_t uses_seen) {
    if (node == nullptr || IsInputType(node->type()) || node->IsVariable()) return;
    const auto [left, is_new] = uses_left.try_emplace(node, 0);
    for (int32_t i = kControl; is_new && i < static_cast<int32_t>(node->outputs.size()); ++i)
      left->second += graph.Uses(*node, i).size();
    if ((is_new || uses_seen > 0) && (left->second -= uses_seen) == 0) nodes.push_back(node);
  };
  for (const Output *result : results) consider(result != nullptr ? result->node : nullptr, 0);
  for (size_t next = 0; next < nodes.size(); ++next) {
    for (size_t edge = 0; edge < nodes[next]->EdgeCount(); ++edge) consider(nodes[next]->Producer(edge), 1);
  }
  return nodes;
}

// New nodes wait for what `node` waited for. Where a result was there before, or there is none, what follows waits.
void PassOnControlEdges(Graph &graph, Node &node, const std::vector<Output *> &results) {
  const std::vector<Node *> awaited = node.extras().control_inputs;
  const std::vector<Use> successors = graph.Uses(node, kControl);
  if (!awaited.empty()) {
    std::vector<Node *> waiting = NodesJustFor(graph, results);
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

// GE takes an output that is named like an input for that input, changed in place.
bool HasOwnEffect(const Node &node) {
  if (node.outputs.empty()) return !node.IsNetOutput() && node.type() != "NoOp";
  for (const Port &output : node.schema->outputs) {
    for (const Port &input : node.schema->inputs) {
      if (input.name == output.name) return true;
    }
  }
  return false;
}

bool HasEffect(const Node &node) {
  for (const SubgraphRef &ref : node.extras().subgraphs) {
    const std::shared_ptr<Graph> subgraph = node.graph->FindSubgraph(ref.graph);
    for (const Node *inner : subgraph ? subgraph->AllNodes() : std::vector<Node *>()) {
      if (HasOwnEffect(*inner)) return true;
    }
  }
  return HasOwnEffect(node);
}

}  // namespace

void ReplaceAllUses(Graph &graph, Output &from, Output &to) {
  CheckTensor(graph, from);
  CheckTensor(graph, to);
  MoveUses(graph, graph.Uses(*from.node, from.index), to);
  if (graph.NetOutput() == nullptr) std::replace(graph.outputs.begin(), graph.outputs.end(), &from, &to);
}

void InsertAfter(Graph &graph, Output &from, Output &to) {
  CheckTensor(graph, from);
  CheckTensor(graph, to);
  std::vector<Use> uses = graph.Uses(*from.node, from.index);
  const auto feeds_it = [&](Use use) { return graph.Reaches({use.node}, {to.node}); };
  uses.erase(std::remove_if(uses.begin(), uses.end(), feeds_it), uses.end());
  MoveUses(graph, uses, to);
  if (graph.NetOutput() == nullptr) std::replace(graph.outputs.begin(), graph.outputs.end(), &from, &to);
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
  Transaction transaction(graph);
  PassOnControlEdges(graph, node, results);
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i] != nullptr) ReplaceAllUses(graph, node.outputs[i], *results[i]);
  }
  transaction.Commit();
  graph.Remove(node);
}

size_t RemoveDeadNodes(Graph &graph) {
  if (graph.NetOutput() == nullptr && graph.outputs.empty()) Fail({"graph '", graph.name, "' has no outputs yet"});
  const std::vector<Node *> nodes = graph.Nodes();
  std::vector<bool> needed(graph.NextPosition());
  std::vector<Node *> pending;
  const auto need = [&](Node *node) {
    if (node == nullptr || needed[node->position]) return;
    needed[node->position] = true;
    pending.push_back(node);
  };
  for (const Output *result : graph.Results()) need(result != nullptr ? result->node : nullptr);
  for (Node *node : nodes) {
    if (node->IsNetOutput() || IsInputType(node->type()) || HasEffect(*node)) need(node);
  }
  for (size_t next = 0; next < pending.size(); ++next) {
    for (size_t edge = 0; edge < pending[next]->EdgeCount(); ++edge) need(pending[next]->Producer(edge));
  }
  for (Node *node : nodes) {
    if (!needed[node->position]) graph.Remove(*node);
  }
  return nodes.size() - pending.size();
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
