// The edits of edit.h that copy nodes from one graph to another.
#include "core/edit.h"
#include "infer/inference.h"

namespace esgen {
namespace {

// Copies nodes of one graph, and remembers which became which.
class Copier {
 public:
  Copier(Graph &to, const Graph &from) : to_(to), from_(from), copies_(from.NextPosition()) {}

  Node *&CopyOf(const Node &original) { return copies_[original.position]; }
  // Null if its node has no copy.
  Output *CopyOf(const Output *original) {
    Node *copy = IsLive(original) ? CopyOf(*original->node) : nullptr;
    return copy != nullptr ? &copy->OutputAt(original->index) : nullptr;
  }

  // Without edges. It still names the original's subgraphs.
  Node &Add(const Node &original, std::string name) {
    const Schema *&schema = schemas_[original.schema];
    if (schema == nullptr) schema = &to_.AddSchema(*original.schema);
    Node &copy = to_.AddNode(*schema, std::move(name), original.inputs.size(), original.outputs.size());
    copy.attrs = original.attrs;
    for (size_t i = 0; i < copy.inputs.size(); ++i) copy.inputs[i].desc = original.inputs[i].desc;
    for (size_t i = 0; i < copy.outputs.size(); ++i) copy.outputs[i].desc = original.outputs[i].desc;
    copy.is_from_file = original.is_from_file;
    to_.may_have_stale_descs |= from_.may_have_stale_descs || from_.desc_revision > 0;
    const Node::Extras &extras = original.extras();
    if (!extras.stored_for.empty()) copy.mutable_extras().stored_for = extras.stored_for;
    if (!extras.other_fields.empty()) copy.mutable_extras().other_fields = extras.other_fields;
    if (!extras.subgraphs.empty()) {
      copy.mutable_extras().subgraphs = extras.subgraphs;
      owners.push_back(&copy);
    }
    return *(CopyOf(original) = &copy);
  }

  // Gives a node's copy its edges. `image` gives the tensor that stands for one of the original's sources, or null.
  template <typename Image>
  void Connect(const Node &original, Image image) {
    Node &copy = *CopyOf(original);
    for (size_t slot = 0; slot < copy.inputs.size(); ++slot) {
      const Output *source = original.inputs[slot].source;
      if (Output *tensor = source != nullptr ? image(*source) : nullptr) to_.ConnectNew(*tensor, copy, slot);
    }
    for (const Node *source : original.extras().control_inputs) {
      if (Node *awaited = CopyOf(*source)) to_.AwaitNew(*awaited, copy);
    }
  }

  void AddAll() {
    const std::vector<Node *> nodes = from_.Nodes();
    for (const Node *node : nodes) Add(*node, node->name);
    for (const Node *node : nodes) Connect(*node, [&](const Output &source) { return CopyOf(&source); });
    for (const Node *input : from_.inputs) {
      if (!input->removed) to_.inputs.push_back(CopyOf(*input));
    }
    for (const Output *output : from_.outputs) to_.outputs.push_back(CopyOf(output));
    to_.attrs = from_.attrs;
    to_.checks = from_.checks;
    to_.is_as_loaded = from_.is_as_loaded;
    to_.other_fields = from_.other_fields;
    to_.model_fields = from_.model_fields;
  }

  std::vector<Node *> owners;  // The copies that have subgraphs.

 private:
  Graph &to_;
  const Graph &from_;
  std::vector<Node *> copies_;
  std::unordered_map<const Schema *, const Schema *> schemas_;
};

// Gives `to` a copy of each of `listed` and of every subgraph that `owners` name, at any depth, and points them at it.
void CopySubgraphs(Graph &to, const Graph &from, const GraphList &listed, std::vector<Node *> owners) {
  std::unordered_map<const Graph *, std::string> new_names;
  const auto copy_of = [&](const Graph &original) {
    std::string &name = new_names[&original];
    if (!name.empty()) return name;
    const auto copy = std::make_shared<Graph>(name = to.UniqueGraphName(original.name));
    Copier copier(*copy, original);
    copier.AddAll();
    owners.insert(owners.end(), copier.owners.begin(), copier.owners.end());
    to.AddSubgraph(copy);
    return name;
  };
  for (const auto &subgraph : listed) copy_of(*subgraph);
  for (size_t next = 0; next < owners.size(); ++next) {
    for (SubgraphRef &ref : owners[next]->mutable_extras().subgraphs) {
      if (const auto original = from.FindSubgraph(ref.graph)) ref.graph = copy_of(*original);
    }
  }
}

// Makes `reader`, which stands for a reader of `parameter`, read its new tensor in the layout that was declared.
void KeepDeclaredLayout(const Output &parameter, Input &reader) {
  const Format layout = Deref(parameter.desc).format;
  if (layout == ge::FORMAT_ND || !infer::IsPlain(layout) || infer::InfoOf(*reader.source).format == layout) return;
  if (BeforeInference(Deref(reader.desc), &TensorDesc::format_from).format != ge::FORMAT_ND) return;
  reader.desc = Redeclared(reader.desc, Edited(reader.desc, [&](TensorDesc &desc) { desc.SetFormat(layout); }));
}

}  // namespace

Spliced Splice(Graph &graph, const Graph &piece, const std::vector<Output *> &inputs,
               const std::function<std::string(const Node &)> &name_of) {
  const std::vector<Node *> parameters = piece.Inputs();
  const std::vector<Output *> results = piece.Results();
  if (inputs.size() != parameters.size())
    Fail({"graph '", piece.name, "' has ", parameters.size(), " inputs, but ", inputs.size(), " were given"});
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i] == nullptr) Fail({"output ", i, " of graph '", piece.name, "' is not connected"});
  }
  graph.BeforeChange();
  const_cast<Graph &>(piece).BeforeChange();  // The copies get other operands than the originals have.
  Copier copier(graph, piece);
  std::vector<Output *> arguments(piece.NextPosition());
  for (size_t i = 0; i < inputs.size(); ++i) {
    graph.CheckOwn(*inputs[i]->node);
    if (inputs[i]->index == kControl) Fail({"node '", inputs[i]->node->name, "' has no outputs"});
    arguments[parameters[i]->position] = inputs[i];
    copier.CopyOf(*parameters[i]) = inputs[i]->node;
  }
  const auto image = [&](const Output &output) {
    Output *argument = arguments[output.node->position];
    return argument != nullptr ? argument : copier.CopyOf(&output);
  };

  Graph::Edges cycle_edges;
  std::vector<std::pair<Node *, std::string>> pending;
  for (Node *node : piece.SortedNodes(&cycle_edges)) {
    if (copier.CopyOf(*node) != nullptr || node->IsNetOutput()) continue;
    Node *namesake = node->IsVariable() ? graph.Find(node->name) : nullptr;
    if (namesake != nullptr && (!namesake->IsVariable() || namesake->outputs.size() != node->outputs.size()))
      Fail({"variable '", node->name, "' has the name of another node of graph '", graph.name, "'"});
    copier.CopyOf(*node) = namesake;
    if (namesake == nullptr) pending.emplace_back(node, name_of && !node->IsVariable() ? name_of(*node) : node->name);
  }
  if (!cycle_edges.empty())
    throw CycleError(Concatenate({"node '", cycle_edges[0].first->name, "' is part of a cycle"}));

  Spliced spliced;
  for (auto &[node, name] : pending) spliced.nodes.push_back(&copier.Add(*node, graph.UniqueName(std::move(name))));
  for (const auto &entry : pending) {
    const Node &original = *entry.first;
    copier.Connect(original, image);
    for (size_t slot = 0; slot < original.inputs.size(); ++slot) {
      const Output *source = original.inputs[slot].source;
      if (source != nullptr && arguments[source->node->position] != nullptr)
        KeepDeclaredLayout(*source, copier.CopyOf(original)->inputs[slot]);
    }
  }
  if (!copier.owners.empty()) CopySubgraphs(graph, piece, {}, std::move(copier.owners));
  for (const Output *result : results) spliced.outputs.push_back(image(*result));
  return spliced;
}

void CopyNodes(Graph &graph, const std::vector<Node *> &nodes,
               const std::function<Output *(const Output &)> &argument_for) {
  if (nodes.empty()) return;
  const Graph &from = *nodes[0]->graph;
  Copier copier(graph, from);
  for (const Node *node : nodes) copier.Add(*node, graph.UniqueName(node->name));
  for (const Node *node : nodes) {
    copier.Connect(*node, [&](const Output &source) {
      Output *argument = argument_for(source);
      return argument != nullptr ? argument : copier.CopyOf(&source);
    });
  }
  CopySubgraphs(graph, from, {}, std::move(copier.owners));
}

void Assign(Graph &graph, const Graph &from) {
  if (&from.Root() == &graph.Root()) return Assign(graph, *Clone(from, from.name));
  graph.Clear();
  Copier copier(graph, from);
  copier.AddAll();
  CopySubgraphs(graph, from, from.subgraphs(), std::move(copier.owners));
}

std::shared_ptr<Graph> Clone(const Graph &graph, std::string name) {
  const auto copy = std::make_shared<Graph>(std::move(name));
  Assign(*copy, graph);
  return copy;
}

}  // namespace esgen
