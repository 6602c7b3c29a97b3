// The edits that esgen.passes.preparation needs beyond those of the public Graph.
#include <algorithm>

#include "bindings.h"
#include "infer/inference.h"
#include "rewrite/shapes.h"

namespace esgen::python {
namespace {

struct Preparation {};

// The copy has no edges and no subgraphs.
py::object CopyNode(Graph &graph, const Node &node, py::handle name) {
  Node &copy = graph.AddNode(graph.AddSchema(*node.schema), graph.UniqueName(ReadString("name", name)),
                             node.inputs.size(), node.outputs.size());
  copy.attrs = node.attrs;
  for (size_t slot = 0; slot < node.inputs.size(); ++slot) copy.inputs[slot].desc = node.inputs[slot].desc;
  for (size_t slot = 0; slot < node.outputs.size(); ++slot) copy.outputs[slot].desc = node.outputs[slot].desc;
  return PublicNode(copy);
}

// GE's order: inputs start first, and after each node comes the last consumer that it made ready.
void SortDepthFirst(Graph &graph) {
  const std::vector<Node *> nodes = graph.Nodes();
  std::vector<size_t> waiting(graph.NextPosition());
  std::vector<Node *> ready, sorted;
  for (Node *node : nodes) {
    for (size_t edge = 0; edge < node->EdgeCount(); ++edge) waiting[node->position] += node->Producer(edge) != nullptr;
    if (waiting[node->position] == 0) ready.push_back(node);
  }
  std::stable_partition(ready.begin(), ready.end(), [](Node *node) { return IsInputType(node->type()); });
  std::reverse(ready.begin(), ready.end());
  const auto release = [&](Node &node, int32_t output) {
    for (const Use use : graph.UsesOf(node, output)) {
      if (--waiting[use.node->position] == 0) ready.push_back(use.node);
    }
  };
  while (!ready.empty()) {
    Node &node = *sorted.emplace_back(ready.back());
    ready.pop_back();
    for (const Output &output : node.outputs) release(node, output.index);
    release(node, kControl);
  }
  if (!nodes.empty() && sorted.size() == nodes.size()) graph.MoveAfter(sorted, *sorted.front());
}

// A file cannot tell a scalar from a tensor with no shape. If the file has shapes for other inputs or variables, it is
// taken for a scalar, as GE does.
void DeclareScalars(Graph &graph) {
  std::vector<Node *> unsized;
  bool has_shapes = false;
  for (Node *node : graph.Nodes()) {
    if (node->outputs.empty() || !(IsInputType(node->type()) || node->IsVariable())) continue;
    const TensorDesc &desc = Deref(node->outputs[0].desc);
    has_shapes |= !desc.shape.empty();
    if (desc.shape.empty() && node->is_from_file && (!node->IsVariable() || desc.origin_shape)) unsized.push_back(node);
  }
  if (!has_shapes) return;
  for (Node *node : unsized) {
    node->SetOutputDesc(0, Edited(node->outputs[0].desc, [](TensorDesc &desc) { desc.shape_from = Source::kUser; }));
  }
}

// An empty descriptor would read as a float32 scalar.
void MarkUnknown(DescPtr &desc, const infer::TensorInfo &info) {
  if (info.sizes.known() || !Deref(desc).shape.empty()) return;
  desc = Edited(desc, [&](TensorDesc &changed) {
    changed.before_inference = desc;
    changed.SetShape({-2});
    changed.dtype = info.dtype;
    changed.shape_from = changed.dtype_from = Source::kInference;
  });
}

// Calls `visit` with the descriptor of each input slot and then of each output slot, and the tensor that it describes.
template <typename Visit>
void ForEachSlot(Node &node, Visit visit) {
  for (Input &input : node.inputs) visit(input.desc, input.source);
  for (Output &output : node.outputs) visit(output.desc, &output);
}

bool IsSource(const Node &node) {
  return node.IsConstant() || node.IsVariable() || (IsInputType(node.type()) && !node.graph->is_subgraph());
}

// GE spreads layouts before it infers shapes, and stops at each tensor that has no shape yet. So they reach the
// constants and inputs beside a node such as Conv2D. Returns the descriptors that they do not reach.
std::vector<DescPtr *> SpreadLayouts(Graph &graph) {
  const infer::SlotDescs saved = infer::DescsToSave(graph, /*with_layouts=*/true);
  std::vector<DescPtr *> missed;
  std::vector<std::pair<Output *, Format>> reached;
  for (Node *node : graph.AllNodes()) {
    const auto own = saved.find(node);
    size_t slot = 0;
    ForEachSlot(*node, [&](DescPtr &desc, Output *tensor) {
      const TensorDesc &given = Deref(own != saved.end() ? own->second[slot++] : desc);
      if (given.origin_format == ge::FORMAT_ND) {
        if (given.format == ge::FORMAT_ND && given.shape.empty()) missed.push_back(&desc);
      } else if (tensor != nullptr && IsSource(*tensor->node)) {
        reached.emplace_back(tensor, given.origin_format);
      }
    });
  }
  for (const auto &entry : reached) {
    Output &tensor = *entry.first;
    if (Deref(tensor.desc).format != ge::FORMAT_ND || Deref(tensor.desc).shape.empty()) continue;
    infer::KeepLayouts(tensor, nullptr);
    tensor.node->SetOutputDesc(tensor.index,
                               Edited(tensor.desc, [&](TensorDesc &desc) { desc.SetFormat(entry.second); }));
  }
  return missed;
}

// Writes the descriptors that GE's inference would leave. Throws if a node is wrong.
void Describe(Graph &graph, bool layouts_have_spread) {
  const std::vector<DescPtr *> missed = SpreadLayouts(graph);
  rewrite::InferAsCompiler(graph);
  for (DescPtr *desc : missed) {
    if (layouts_have_spread || Deref(*desc).format_from != Source::kInference) continue;
    *desc = Edited(*desc, [](TensorDesc &changed) {
      changed.SetFormat(ge::FORMAT_ND);
      changed.format_from = Source::kFile;  // Or reading the descriptor would bring the layout back.
    });
  }
  for (Node *node : graph.AllNodes()) {
    if (IsSource(*node)) continue;
    ForEachSlot(*node, [](DescPtr &desc, const Output *tensor) {
      if (tensor != nullptr) MarkUnknown(desc, infer::InfoOf(*tensor));
    });
  }
}

}  // namespace

void BindPreparation(py::module_ &module) {
  py::class_<Preparation>(module, "preparation")
      .def_static("copy_node", CopyNode)
      .def_static("has_readers", [](const Node &node) { return node.HasReaders(); })
      .def_static("sort_depth_first", SortDepthFirst)
      .def_static("move_after", [](Node &node, const Node &anchor) { node.graph->MoveAfter({&node}, anchor); })
      .def_static("declare_scalars", DeclareScalars)
      .def_static("describe", Describe);
}

}  // namespace esgen::python
