#include "io/air/save_fixups.h"

#include <algorithm>

namespace esgen::air {
namespace {

constexpr std::string_view kSpareName = "unused_input";

// Calls `visit` with each subgraph of each loop in `parent`, and what its wiring would be.
template <typename Visit>
void ForEachLoopGraph(const Graph &parent, Visit visit) {
  for (const Node *node : parent.Nodes()) {
    if (!node->IsLoop()) continue;
    const std::vector<SubgraphRef> &refs = node->extras().subgraphs;
    for (const SubgraphRef &ref : refs) {
      visit(*parent.FindSubgraph(ref.graph), Wiring{node->name + "_" + ref.graph + "/", &ref != &refs.front(), {}});
    }
  }
}

std::vector<Node *> NodesOfType(const Graph &graph, std::string_view type) {
  std::vector<Node *> nodes = graph.Nodes();
  nodes.erase(std::remove_if(nodes.begin(), nodes.end(), [&](Node *node) { return node->type() != type; }),
              nodes.end());
  return nodes;
}

bool HasPrefix(const Node &node, const Wiring &wiring) { return node.name.rfind(wiring.name_prefix, 0) == 0; }

// A graph that was wired in another way, or that GE's own pass would refuse too, is saved as it is.
bool CanWire(const Graph &graph, const Wiring &wiring) {
  const std::vector<Node *> nodes = graph.Nodes();
  return std::none_of(nodes.begin(), nodes.end(), [&](const Node *node) {
    if (node->type() != "Data") return KeepsItsName(*node) && HasPrefix(*node, wiring);
    return node->attrs.Find(kParentIndexAttr) != nullptr || node->attrs.Get<int64_t>("index") == nullptr;
  });
}

std::shared_ptr<Graph> SpareInput(const Graph &condition) {
  std::string name(kSpareName);
  for (const Node *node : condition.Nodes()) {
    if (node->name.rfind(name, 0) == 0) name = node->name + "_";
  }
  Schema schema;
  schema.type = "Data";
  schema.inputs.push_back({"x"});
  schema.outputs.push_back({"y"});
  const auto holder = std::make_shared<Graph>("");
  holder->AddNode(holder->AddSchema(schema), name, 1, 1).attrs.Set("index", int64_t{0});
  return holder;
}

bool IsTied(const Attrs &attrs, int64_t index) {
  const int64_t *parent = attrs.Get<int64_t>(kParentIndexAttr);
  return parent != nullptr && *parent == index;
}

bool IsWiredBySaving(const Graph &graph, const Wiring &wiring) {
  std::unordered_set<std::string_view> names;
  bool has_input = false;
  for (const Node *node : graph.Nodes()) {
    if (KeepsItsName(*node) == HasPrefix(*node, wiring)) return false;
    const size_t start = KeepsItsName(*node) ? 0 : wiring.name_prefix.size();
    if (!names.insert(std::string_view(node->name).substr(start)).second) return false;
    if (node->type() == "Data") {
      const int64_t *index = node->attrs.Get<int64_t>("index");
      if (index == nullptr || !IsTied(node->attrs, *index)) return false;
      has_input = true;
    } else if (node->type() == "NetOutput" && wiring.ties_outputs) {
      for (size_t slot = 0; slot < node->inputs.size(); ++slot) {
        if (!IsTied(Deref(node->inputs[slot].desc).attrs, slot)) return false;
      }
    }
  }
  return has_input;
}

void Unwire(Graph &graph, const Wiring &wiring) {
  for (Node *node : graph.Nodes()) {
    if (!KeepsItsName(*node)) graph.Rename(*node, node->name.substr(wiring.name_prefix.size()));
    if (node->type() == "Data") node->attrs.Erase(kParentIndexAttr);
    if (node->type() != "NetOutput" || !wiring.ties_outputs) continue;
    for (Input &input : node->inputs) {
      TensorDesc desc = Deref(input.desc);
      desc.attrs.Erase(kParentIndexAttr);
      input.desc = std::make_shared<const TensorDesc>(std::move(desc));
    }
  }
  const std::vector<Node *> inputs = NodesOfType(graph, "Data");
  Node &first = *inputs.front();
  const bool is_spare = !wiring.ties_outputs && inputs.size() == 1 && first.name.rfind(kSpareName, 0) == 0 &&
                        std::count(graph.inputs.begin(), graph.inputs.end(), &first) == 0;
  if (is_spare && graph.Uses(first, 0).empty() && graph.Uses(first, kControl).empty()) graph.Remove(first);
}

bool ReadsChannelsLast(const Graph &top, const infer::SlotDescs &laid_out) {
  for (const Node *node : top.AllNodes()) {
    const auto saved = laid_out.find(node);
    for (size_t slot = 0; slot < node->inputs.size(); ++slot) {
      const DescPtr &desc = saved != laid_out.end() ? saved->second[slot] : node->inputs[slot].desc;
      if (Deref(desc).format == ge::FORMAT_NHWC) return true;
    }
  }
  return false;
}

}  // namespace

bool KeepsItsName(const Node &node) {
  return node.type() == "Variable" || node.type() == "VariableV2" || node.type() == "NetOutput";
}

std::unordered_map<const Graph *, Wiring> PlanWiring(const std::vector<const Graph *> &graphs) {
  std::unordered_map<const Graph *, Wiring> plan;
  if (graphs.size() == 1) return plan;
  for (const Graph *parent : graphs) {
    ForEachLoopGraph(*parent, [&](Graph &graph, Wiring wiring) {
      if (!CanWire(graph, wiring)) return;
      if (NodesOfType(graph, "Data").empty()) {
        if (wiring.ties_outputs) return;  // GE's own pass gets a body right.
        wiring.spare_input = SpareInput(graph);
      }
      plan.emplace(&graph, std::move(wiring));
    });
  }
  return plan;
}

std::unordered_set<const Node *> InputsToMark(const Graph &top, const infer::SlotDescs &laid_out) {
  std::unordered_set<const Node *> inputs;
  std::optional<bool> channels_last;
  for (const Node *node : top.inputs.empty() ? top.Nodes() : top.inputs) {  // Some files do not list them.
    if (node->removed || node->inputs.empty() || node->type() != "Data") continue;
    const TensorDesc &desc = Deref(node->inputs[0].desc);
    // The mark would also switch on a storage format, which MindSpore's files name but must not get offline.
    const bool can_mark = desc.origin_shape && desc.origin_format_is_set && desc.format == desc.origin_format;
    if (!can_mark || desc.format == ge::FORMAT_NCHW) continue;
    if (desc.format == ge::FORMAT_ND) {  // Only harmed if it is an image, which a node takes as NHWC.
      if (desc.shape.size() != 4) continue;
      if (!channels_last) channels_last = ReadsChannelsLast(top, laid_out);
      if (!*channels_last) continue;
    }
    inputs.insert(node);
  }
  return inputs;
}

void RemoveSaveFixups(Graph &root) {
  for (const Node *marked : InputsToMark(root)) {
    const bool *mark = marked->attrs.Get<bool>(kKeepFormatAttr);
    if (mark != nullptr && *mark) const_cast<Node *>(marked)->attrs.Erase(kKeepFormatAttr);
  }
  if (root.subgraphs().empty()) return;
  // Outermost first, since a prefix holds the name that its loop has in the graph.
  for (std::vector<Graph *> pending{&root}; !pending.empty();) {
    const Graph &parent = *pending.back();
    pending.pop_back();
    ForEachLoopGraph(parent, [](Graph &graph, const Wiring &wiring) {
      if (IsWiredBySaving(graph, wiring)) Unwire(graph, wiring);
    });
    for (const Node *node : parent.Nodes()) {
      for (const SubgraphRef &ref : node->extras().subgraphs) pending.push_back(root.FindSubgraph(ref.graph).get());
    }
  }
}

}  // namespace esgen::air
