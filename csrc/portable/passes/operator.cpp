#include "graph/operator.h"

#include <algorithm>
#include <map>

#include "api/access.h"
#include "compliant_node_builder.h"

namespace ge {

using NodeBuilder = es::CompliantNodeBuilder;

struct Operator::State {
  struct Side {
    bool HasSlot(const std::string &slot) const {
      const std::vector<std::string> slots = esgen::SlotNames(ports);
      return std::find(slots.begin(), slots.end(), slot) != slots.end();
    }
    TensorDesc Get(const char_t *slot) const { return descs.count(slot) > 0 ? descs.at(slot) : TensorDesc(); }
    graphStatus Update(const char_t *slot, const TensorDesc &desc) {
      return esgen::StatusOf([&] {
        if (!HasSlot(std::string(esgen::Required(slot, "the slot"))))
          esgen::Fail({"the operator has no slot '", slot, "'"});
        descs[slot] = desc;
      });
    }

    std::vector<esgen::Port> ports;
    std::map<std::string, TensorDesc> descs;
  };

  NodeBuilder Describe(Graph &graph) const {
    NodeBuilder builder(&graph);
    builder.OpType(type.GetString()).Name(name.GetString()).IrDefAttrs(declared_attrs);
    std::vector<NodeBuilder::IrInputDef> input_defs;
    for (const esgen::Port &port : inputs.ports) {
      input_defs.push_back({port.name, static_cast<NodeBuilder::IrInputType>(port.kind), ""});
      if (port.kind == ESGEN_DYNAMIC) builder.InstanceDynamicInputNum(port.name.c_str(), port.slot_count);
    }
    std::vector<NodeBuilder::IrOutputDef> output_defs;
    for (const esgen::Port &port : outputs.ports) {
      const bool is_dynamic = port.kind == ESGEN_DYNAMIC;
      output_defs.push_back(
          {port.name, is_dynamic ? NodeBuilder::kEsIrOutputDynamic : NodeBuilder::kEsIrOutputRequired, ""});
      if (is_dynamic) builder.InstanceDynamicOutputNum(port.name.c_str(), port.slot_count);
    }
    builder.IrDefInputs(input_defs).IrDefOutputs(output_defs);
    return builder;
  }

  AscendString name, type;
  Side inputs, outputs;
  std::vector<NodeBuilder::IrAttrDef> declared_attrs;
  std::map<std::string, AttrValue> attrs;
};

Operator::Operator(const AscendString &name, const AscendString &type) : state_(std::make_shared<State>()) {
  state_->name = name;
  state_->type = type;
}

graphStatus Operator::GetName(AscendString &name) const {
  name = state_->name;
  return GRAPH_SUCCESS;
}

graphStatus Operator::GetOpType(AscendString &type) const {
  type = state_->type;
  return GRAPH_SUCCESS;
}

TensorDesc Operator::GetInputDescByName(const char_t *slot) const { return state_->inputs.Get(slot); }

TensorDesc Operator::GetOutputDescByName(const char_t *slot) const { return state_->outputs.Get(slot); }

graphStatus Operator::UpdateInputDesc(const char_t *slot, const TensorDesc &desc) {
  return state_->inputs.Update(slot, desc);
}

graphStatus Operator::UpdateOutputDesc(const char_t *slot, const TensorDesc &desc) {
  return state_->outputs.Update(slot, desc);
}

Operator &Operator::SetAttr(const char_t *name, const AttrValue &value) {
  if (esgen::Access::IsSet(value)) state_->attrs[name] = value;
  return *this;
}

graphStatus Operator::GetAttr(const char_t *name, AttrValue &value) const {
  const auto found = state_->attrs.find(name);
  if (found == state_->attrs.end()) return GRAPH_FAILED;
  value = found->second;
  return GRAPH_SUCCESS;
}

void Operator::DeclarePort(bool is_input, const char_t *name, EsgenPortKind kind) {
  (is_input ? state_->inputs : state_->outputs).ports.push_back({name, kind, kind == ESGEN_DYNAMIC ? 0U : 1U});
}

void Operator::DeclareAttr(const char_t *name, const char_t *type, bool is_required) {
  state_->declared_attrs.push_back(
      {name, is_required ? NodeBuilder::kEsAttrRequired : NodeBuilder::kEsAttrOptional, type, {}});
}

void Operator::AddSlots(bool is_input, const char_t *port_name, uint32_t count) {
  for (esgen::Port &port : (is_input ? state_->inputs : state_->outputs).ports) {
    if (port.name == port_name) port.slot_count = std::max<size_t>(port.slot_count, count);
  }
}

GNode Graph::AddNodeByOp(const Operator &op) {
  return esgen::ResultOf([&] {
    Operator::State state = *op.state_;
    for (auto &declared : state.declared_attrs) op.GetAttr(declared.attr_name.c_str(), declared.attr_default_value);
    GNode node = state.Describe(*this).Build();
    esgen::Access::Of(node);
    for (const auto &[name, value] : state.attrs) node.SetAttr(name.c_str(), value);
    int32_t index = 0;
    for (const auto &[slot, desc] : state.inputs.descs) {
      if (node.GetInputIndexByName(slot.c_str(), index) == GRAPH_SUCCESS) node.UpdateInputDesc(index, desc);
    }
    for (const auto &[slot, desc] : state.outputs.descs) {
      if (node.GetOutputIndexByName(slot.c_str(), index) == GRAPH_SUCCESS) node.UpdateOutputDesc(index, desc);
    }
    return node;
  });
}

}  // namespace ge
