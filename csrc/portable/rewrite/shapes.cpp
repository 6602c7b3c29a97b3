#include "rewrite/shapes.h"

#include <utility>

#include "core/edit.h"
#include "infer/inference.h"
#include "rewrite/replace.h"

namespace esgen::rewrite {
namespace {

std::vector<Node *> CountedInputs(const Graph &graph, size_t count) {
  std::vector<Node *> inputs = graph.Inputs();
  if (inputs.size() != count)
    Fail({"graph '", graph.name, "' has ", inputs.size(), " inputs, but ", count, " were described"});
  return inputs;
}

// GE's inference fails on a wrong node, however leniently that was built.
void Infer(Graph &graph, const std::map<Node *, Dims> &input_shapes) {
  const auto restore = [checks = std::exchange(graph.checks, true)](Graph *checked) { checked->checks = checks; };
  const std::unique_ptr<Graph, decltype(restore)> restorer(&graph, restore);
  infer::WriteDescs(graph, input_shapes);
  for (Node *node : graph.AllNodes()) WriteDefaults(*node);
}

DescPtr DescLike(const Output &tensor) {
  const TensorDesc &stored = Deref(tensor.desc);
  const infer::TensorInfo &info = infer::InfoOf(tensor);
  if (infer::WasConverted(stored) || info.IsBlank()) return tensor.desc;
  TensorDesc desc;
  if (info.has_layout()) desc.SetFormat(info.format);
  if (info.has_dtype()) desc.dtype = info.dtype;
  desc.dtype_from = info.has_dtype() ? Source::kUser : Source::kInference;
  if (const std::optional<Dims> shape = info.shape()) {
    desc.SetShape(*shape);
    desc.shape_from = Source::kUser;
  }
  return Declare(std::move(desc));
}

// Makes the consumers of `input` read a copy of `constant`.
void StandIn(Graph &graph, Node &input, const Node &constant) {
  Node &copy = graph.AddNode(graph.AddSchema(*constant.schema), graph.UniqueName(constant.name), 0, 1);
  copy.attrs = constant.attrs;
  ReplaceAllUses(graph, input.outputs[0], copy.outputs[0]);
}

}  // namespace

void InferAsCompiler(Graph &graph) { Infer(graph, {}); }

void InferFromShapes(Graph &graph, const std::vector<Dims> &input_shapes) {
  const std::vector<Node *> inputs = CountedInputs(graph, input_shapes.size());
  std::map<Node *, Dims> declared;
  for (size_t i = 0; i < inputs.size(); ++i) declared.emplace(inputs[i], input_shapes[i]);
  Infer(graph, declared);
}

void InferFromTensors(Graph &graph, const std::vector<Output *> &tensors) {
  const std::vector<Node *> inputs = CountedInputs(graph, tensors.size());
  std::vector<Use> constant_uses;
  std::vector<DescPtr> their_descs;
  {
    const Transaction undone(graph);
    for (size_t i = 0; i < inputs.size(); ++i) {
      const DescPtr desc = DescLike(*tensors[i]);
      inputs[i]->SetOutputDesc(0, desc);
      if (!inputs[i]->inputs.empty()) inputs[i]->SetInputDesc(0, desc);
      if (!tensors[i]->node->IsConstant()) continue;
      for (const Use use : graph.UsesOf(*inputs[i], 0)) constant_uses.push_back(use);
      StandIn(graph, *inputs[i], *tensors[i]->node);
    }
    InferAsCompiler(graph);
    for (const Use use : constant_uses) their_descs.push_back(use.node->inputs[use.slot].desc);
  }
  for (size_t i = 0; i < constant_uses.size(); ++i)
    constant_uses[i].node->SetInputDesc(constant_uses[i].slot, their_descs[i]);
  graph.may_have_stale_descs = false;  // They hold for the constants, which the graph gets when it is spliced in.
}

}  // namespace esgen::rewrite
