#include "rewrite/replace.h"

#include <algorithm>

#include "core/edit.h"
#include "esgen_check.h"
#include "infer/inference.h"
#include "rewrite/inherit.h"
#include "rewrite/journal.h"

namespace esgen::rewrite {
namespace {

// A name holds those of the nodes that it replaced, and so would grow with each round.
constexpr size_t kMaxInheritedName = 512;
// Past this many pairs of a removed node's producers and successors, a NoOp joins them.
constexpr size_t kMaxDirectControlEdges = 1000;

void CheckFits(const Region &region, const Graph &replacement) {
  const auto check_count = [&](const char *what, size_t count, size_t expected) {
    if (count == expected) return;
    Fail({"replacement '", replacement.name, "' has ", count, " ", what, count == 1 ? "" : "s",
          ", but what it replaces has ", expected});
  };
  const std::vector<Node *> inputs = replacement.Inputs();
  check_count("input", inputs.size(), region.inputs.size());
  check_count("output", replacement.Results().size(), region.outputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const int64_t *index = inputs[i]->attrs.Get<int64_t>("index");
    if (index != nullptr && *index != static_cast<int64_t>(i))
      Fail({"replacement '", replacement.name, "' has no input ", i});
  }
}

std::string JoinNames(const std::vector<Node *> &nodes) {
  std::string joined;
  joined.reserve(64);
  for (const Node *node : nodes) {
    if (joined.size() > kMaxInheritedName) break;
    joined.append("_").append(node->name);
  }
  if (joined.size() <= kMaxInheritedName) return joined;
  size_t end = kMaxInheritedName;
  while ((joined[end] & 0xC0) == 0x80) --end;  // Not inside a character.
  return joined.substr(0, end);
}

Node &AddNoOp(Graph &graph, const std::string &name) {
  Schema schema;
  schema.type = "NoOp";
  return graph.AddNode(graph.AddSchema(schema), graph.UniqueName(name), 0, 0);
}

// What the old nodes waited for comes before all new ones, and what waited for them after all.
void InheritOrder(Graph &graph, const NodeSet &old_nodes, const std::vector<Node *> &new_nodes) {
  std::vector<Node *> before, after;
  for (const Node *node : old_nodes.list()) {
    for (Node *source : node->extras().control_inputs) {
      if (!old_nodes.Contains(*source)) before.push_back(source);
    }
    for (const Use use : graph.UsesOf(*node, kControl)) {
      if (!old_nodes.Contains(*use.node)) after.push_back(use.node);
    }
  }
  if (!before.empty()) {
    Node &gate = AddNoOp(graph, "noop_in_" + new_nodes.front()->name);
    for (Node *source : before) graph.AddControlEdge(*source, gate);
    for (Node *node : new_nodes) graph.AddControlEdge(gate, *node);
  }
  if (!after.empty()) {
    Node &gate = AddNoOp(graph, "noop_out_" + new_nodes.back()->name);
    for (Node *node : new_nodes) graph.AddControlEdge(*node, gate);
    for (Node *target : after) graph.AddControlEdge(gate, *target);
  }
}

// What waits for the node will wait for all that the node needed.
void Bypass(Graph &graph, Node &node) {
  if (graph.UsesOf(node, kControl).empty()) return;
  const std::vector<Use> waiting = graph.Uses(node, kControl);
  NodeSet needed;
  for (const Input &input : node.inputs) {
    if (input.source != nullptr) needed.Add(*input.source->node);
  }
  for (Node *source : node.extras().control_inputs) needed.Add(*source);

  std::vector<Node *> sources = needed.list();
  const size_t pairs = sources.size() * waiting.size();
  if (pairs > kMaxDirectControlEdges && pairs > sources.size() + waiting.size()) {
    Node &gate = AddNoOp(graph, node.name + "_noop");
    for (Node *source : sources) graph.AddControlEdge(*source, gate);
    sources = {&gate};
  }
  for (Node *source : sources) {
    for (const Use use : waiting) graph.AddControlEdge(*source, *use.node);
  }
}

void Prune(Graph &graph, const NodeSet &old_nodes) {
  std::vector<Node *> pending;
  pending.reserve(2 * old_nodes.list().size());
  pending = old_nodes.list();
  for (size_t next = 0; next < pending.size(); ++next) {
    Node &node = *pending[next];
    if (node.removed || IsInputType(node.type()) || node.HasReaders()) continue;
    for (const Input &input : node.inputs) {
      if (input.source != nullptr && old_nodes.Contains(*input.source->node)) pending.push_back(input.source->node);
    }
    Bypass(graph, node);
    graph.Remove(node);
    ForgetOrigins(node);
  }
}

void WarnOfEqualNames(const Graph &graph, const Graph &replacement) {
  for (const auto &subgraph : replacement.subgraphs()) {
    if (!graph.FindSubgraph(subgraph->name)) continue;
    return Warn(graph, {"GE would leave two subgraphs named '", subgraph->name,
                        "': give each replacement's a name of its own"});
  }
}

}  // namespace

void WriteDefaults(Node &node) {
  for (const Attr &attr : node.schema->defaults()) {
    if (node.attrs.Find(attr.name) == nullptr) node.attrs.Set(attr.name, Value(attr.value));
  }
}

std::vector<Node *> Replace(const Region &region, const Graph &replacement, const std::string *pass_name) {
  const std::vector<Node *> &old_nodes = region.nodes.list();
  Graph &graph = *old_nodes[0]->graph;
  if (&replacement.Root() == &graph.Root()) Fail({"graph '", replacement.name, "' cannot replace a part of itself"});
  for (const Node *node : old_nodes) graph.CheckOwn(*node);
  CheckFits(region, replacement);
  WarnOfEqualNames(graph, replacement);

  Transaction transaction(graph);
  const size_t first_new = graph.NextPosition();
  const std::string old_names = JoinNames(old_nodes);
  Spliced spliced = Splice(graph, replacement, region.inputs, [&](const Node &node) {
    return Concatenate({node.name, old_names, "_", NextNameNumber()});
  });
  for (Node *node : spliced.nodes)
    node->attrs.Reserve(node->attrs.size() + node->schema->defaults().size() + kOriginAttrCount);
  RecordOrigins(old_nodes, spliced.nodes, pass_name);  // First, as their names sort: then few attributes have to move.
  for (Node *node : spliced.nodes) WriteDefaults(*node);
  InheritAttrs(old_nodes, spliced.nodes);
  for (size_t i = 0; i < region.outputs.size(); ++i) {
    const Output &old_output = *region.outputs[i];
    if (spliced.outputs[i]->node->position >= first_new) infer::InheritLayout(old_output, *spliced.outputs[i]);
    for (const Use use : graph.Uses(*old_output.node, old_output.index))
      graph.Reconnect(spliced.outputs[i], *use.node, use.slot);
  }
  if (!spliced.nodes.empty()) InheritOrder(graph, region.nodes, spliced.nodes);
  transaction.Commit();

  graph.MoveAfter(spliced.nodes, *old_nodes[0]);
  Prune(graph, region.nodes);
  return std::move(spliced.nodes);
}

void ReplaceChecked(const Region &region, const Graph &replacement, const std::string *pass_name) {
  const std::vector<Node *> &nodes = region.nodes.list();
  if (const Leak leak = FindLeak(region)) Fail({"the boundary is not closed: ", leak.Describe()});
  const std::string obstacle = pass_name != nullptr ? FusionObstacle(nodes) : ScopeConflict(nodes);
  if (!obstacle.empty()) Fail({"cannot replace ", QuotedNames(nodes), ": ", obstacle});
  RecordReplacement(*nodes[0]->graph, nodes, Replace(region, replacement, pass_name));
}

void ReportFusion(const std::vector<Node *> &old_nodes, const std::vector<Node *> &new_nodes,
                  const std::string &pass_name) {
  if (old_nodes.empty()) Fail({"a fusion needs at least one old node"});
  if (pass_name.empty()) Fail({"the context has no pass name to record"});
  for (const std::vector<Node *> *nodes : {&old_nodes, &new_nodes}) {
    for (const Node *node : *nodes) old_nodes[0]->graph->CheckOwn(*node);
  }
  RecordOrigins(old_nodes, new_nodes, &pass_name);
  RecordReplacement(*old_nodes[0]->graph, old_nodes, new_nodes);
}

}  // namespace esgen::rewrite
