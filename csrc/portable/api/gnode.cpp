#include "graph/gnode.h"

#include <algorithm>

#include "api/access.h"
#include "io/air/prototype.h"

namespace ge {
namespace {

using esgen::Access;
using esgen::StatusOf;

GNodePtr Share(esgen::Node &node) { return std::make_shared<GNode>(Access::Wrap(node)); }

// Null if the node is, or if it has no such slot.
template <typename Slot>
const Slot *FindSlot(const esgen::Node *node, esgen::Slots<Slot> esgen::Node::*slots, int64_t index) {
  return node != nullptr && static_cast<size_t>(index) < (node->*slots).size() ? &(node->*slots)[index] : nullptr;
}

template <typename Slot>
graphStatus ReadDesc(const Slot *slot, TensorDesc &desc) {
  if (slot == nullptr) return GRAPH_FAILED;
  desc = Access::Wrap(slot->desc);
  return GRAPH_SUCCESS;
}

template <typename Slot>
graphStatus ReadDescAttr(const Slot *slot, const AscendString &name, AttrValue &value) {
  return slot != nullptr ? esgen::ReadAttr(esgen::Deref(slot->desc).attrs, name, value) : GRAPH_FAILED;
}

graphStatus ReadSlotIndex(const std::vector<esgen::Port> &ports, const AscendString &name, int32_t &index) {
  const std::vector<std::string> names = esgen::SlotNames(ports);
  const auto found = std::find(names.begin(), names.end(), esgen::View(name));
  if (found == names.end()) return GRAPH_FAILED;
  index = static_cast<int32_t>(found - names.begin());
  return GRAPH_SUCCESS;
}

constexpr auto kInputs = &esgen::Node::inputs;
constexpr auto kOutputs = &esgen::Node::outputs;

}  // namespace

graphStatus GNode::GetType(AscendString &type) const {
  return StatusOf([&] { type = esgen::ToAscend(Access::Of(*this).type()); });
}

graphStatus GNode::GetName(AscendString &name) const {
  return StatusOf([&] { name = esgen::ToAscend(Access::Of(*this).name); });
}

size_t GNode::GetInputsSize() const {
  if (!node_) return 0;
  return std::count_if(node_->inputs.begin(), node_->inputs.end(),
                       [](const esgen::Input &input) { return !IsAbsent(Deref(input.desc)); });
}

size_t GNode::GetOutputsSize() const { return node_ ? node_->outputs.size() : 0; }

graphStatus GNode::GetInputIndexByName(const AscendString &name, int32_t &index) const {
  return node_ ? ReadSlotIndex(node_->schema->inputs, name, index) : GRAPH_FAILED;
}

graphStatus GNode::GetOutputIndexByName(const AscendString &name, int32_t &index) const {
  return node_ ? ReadSlotIndex(node_->schema->outputs, name, index) : GRAPH_FAILED;
}

std::pair<GNodePtr, int32_t> GNode::GetInDataNodesAndPortIndexs(int32_t index) const {
  const esgen::Input *input = FindSlot(node_.get(), kInputs, index);
  if (input == nullptr || input->source == nullptr) return {nullptr, -1};
  return {Share(*input->source->node), input->source->index};
}

std::vector<std::pair<GNodePtr, int32_t>> GNode::GetOutDataNodesAndPortIndexs(int32_t index) const {
  std::vector<std::pair<GNodePtr, int32_t>> consumers;
  if (FindSlot(node_.get(), kOutputs, index) == nullptr) return consumers;
  for (const esgen::Use use : node_->graph->UsesOf(*node_, index)) consumers.emplace_back(Share(*use.node), use.slot);
  return consumers;
}

std::vector<GNodePtr> GNode::GetInControlNodes() const {
  std::vector<GNodePtr> sources;
  if (!node_) return sources;
  for (esgen::Node *source : node_->extras().control_inputs) sources.push_back(Share(*source));
  return sources;
}

std::vector<GNodePtr> GNode::GetOutControlNodes() const {
  std::vector<GNodePtr> targets;
  if (!node_) return targets;
  for (const esgen::Use use : node_->graph->UsesOf(*node_, esgen::kControl)) targets.push_back(Share(*use.node));
  return targets;
}

graphStatus GNode::GetInputConstData(int32_t index, Tensor &data) const {
  const GNodePtr source = GetInDataNodesAndPortIndexs(index).first;
  return source && source->node_->IsConstant() ? source->GetAttr("value", data) : GRAPH_FAILED;
}

graphStatus GNode::GetInputDesc(int32_t index, TensorDesc &desc) const {
  const esgen::Input *input = FindSlot(node_.get(), kInputs, index);
  if (input != nullptr && IsAbsent(Deref(input->desc))) return GRAPH_FAILED;  // Passes tell an absent input by this.
  return ReadDesc(input, desc);
}

graphStatus GNode::GetOutputDesc(int32_t index, TensorDesc &desc) const {
  return ReadDesc(FindSlot(node_.get(), kOutputs, index), desc);
}

graphStatus GNode::UpdateInputDesc(int32_t index, const TensorDesc &desc) {
  return StatusOf([&] { Access::Of(*this).SetInputDesc(index, Access::Of(desc)); });
}

graphStatus GNode::UpdateOutputDesc(int32_t index, const TensorDesc &desc) {
  return StatusOf([&] { Access::Of(*this).SetOutputDesc(static_cast<uint32_t>(index), Access::Of(desc)); });
}

bool GNode::HasAttr(const AscendString &name) const { return node_ && node_->attrs.Find(esgen::View(name)) != nullptr; }

graphStatus GNode::GetAttr(const AscendString &name, AttrValue &value) const {
  return node_ ? esgen::ReadAttr(node_->attrs, name, value) : GRAPH_FAILED;
}

graphStatus GNode::SetAttr(const AscendString &name, const AttrValue &value) const {
  // Some passes write out by hand what a file records of the prototype, which the node knows already.
  if (node_ && EsgenHasPasses() && esgen::air::IsPrototypeAttr(esgen::View(name))) return GRAPH_SUCCESS;
  return StatusOf([&] { Access::Of(*this).SetAttr(esgen::View(name), Access::Of(value)); });
}

graphStatus GNode::GetInputAttr(const AscendString &name, uint32_t index, AttrValue &value) const {
  return ReadDescAttr(FindSlot(node_.get(), kInputs, index), name, value);
}

graphStatus GNode::GetOutputAttr(const AscendString &name, uint32_t index, AttrValue &value) const {
  return ReadDescAttr(FindSlot(node_.get(), kOutputs, index), name, value);
}

graphStatus GNode::SetInputAttr(const AscendString &name, uint32_t index, const AttrValue &value) {
  return StatusOf([&] {
    esgen::Node &node = Access::Of(*this);
    node.SetInputDesc(index, WithAttr(node.InputAt(index).desc, esgen::View(name), esgen::Value(Access::Of(value))));
  });
}

graphStatus GNode::SetOutputAttr(const AscendString &name, uint32_t index, const AttrValue &value) {
  return StatusOf([&] {
    esgen::Node &node = Access::Of(*this);
    node.SetOutputDesc(index, WithAttr(node.OutputAt(index).desc, esgen::View(name), esgen::Value(Access::Of(value))));
  });
}

graphStatus GNode::GetSubgraph(uint32_t index, GraphPtr &graph) const {
  if (!node_ || index >= node_->extras().subgraphs.size()) return GRAPH_FAILED;
  graph = Access::Wrap(node_->graph->shared_from_this()).GetSubGraph(node_->extras().subgraphs[index].graph.c_str());
  return graph ? GRAPH_SUCCESS : GRAPH_FAILED;
}

graphStatus GNode::GetALLSubgraphs(std::vector<GraphPtr> &graphs) const {
  GraphPtr graph;
  for (uint32_t index = 0; GetSubgraph(index, graph) == GRAPH_SUCCESS; ++index) graphs.push_back(graph);
  return node_ ? GRAPH_SUCCESS : GRAPH_FAILED;
}

graphStatus GNode::SetSubgraph(const AscendString &ir_name, const Graph &subgraph) {
  return StatusOf([&] {
    esgen::Node &node = Access::Of(*this);
    node.graph->AttachSubgraph(node, ir_name.GetString(), Access::Of(subgraph).shared_from_this());
  });
}

graphStatus GNode::SetSubgraphs(const AscendString &ir_name, const std::vector<Graph> &subgraphs) {
  for (size_t i = 0; i < subgraphs.size(); ++i) {
    const std::string slot = esgen::SlotName(esgen::View(ir_name), ESGEN_DYNAMIC, i);
    if (SetSubgraph(slot.c_str(), subgraphs[i]) == GRAPH_SUCCESS) continue;
    for (; i > 0; --i) node_->graph->DetachLastSubgraph(*node_);
    return GRAPH_FAILED;
  }
  return GRAPH_SUCCESS;
}

}  // namespace ge
