#include "compliant_node_builder.h"

#include <map>

#include "api/access.h"
#include "esgen_check.h"

namespace ge::es {
namespace {

using esgen::Access;
using PortSizes = std::map<std::string, int32_t>;

std::string Text(const char_t *text) { return AscendString(text).GetString(); }

EsgenPortKind KindOf(CompliantNodeBuilder::IrInputType type) {
  if (type == CompliantNodeBuilder::kEsIrInputOptional) return ESGEN_OPTIONAL;
  return type == CompliantNodeBuilder::kEsIrInputDynamic ? ESGEN_DYNAMIC : ESGEN_REQUIRED;
}

EsgenPortKind KindOf(CompliantNodeBuilder::IrOutputType type) {
  return type == CompliantNodeBuilder::kEsIrOutputDynamic ? ESGEN_DYNAMIC : ESGEN_REQUIRED;
}

void SizeDynamicPorts(const std::string &type, std::vector<esgen::Port> &ports, PortSizes sizes) {
  for (esgen::Port &port : ports) {
    if (port.kind != ESGEN_DYNAMIC) continue;
    const int32_t size = sizes[port.name];
    if (size < 0 || size > esgen::kMaxCount) esgen::Fail({type, ": port '", port.name, "' cannot have size ", size});
    port.slot_count = size;
    sizes.erase(port.name);
  }
  if (!sizes.empty()) esgen::Fail({type, ": there is no dynamic port '", sizes.begin()->first, "'"});
}

}  // namespace

graphStatus portable_es::AddEdgeAndUpdatePeerDesc(Graph &graph, GNode &source, int32_t output, GNode &target,
                                                  int32_t input) {
  return graph.AddDataEdge(source, output, target, input);
}

struct CompliantNodeBuilder::Draft {
  Graph *graph;
  std::string name;
  esgen::Schema schema;
  std::vector<std::pair<std::string, AttrValue>> attrs;
  PortSizes input_sizes;
  PortSizes output_sizes;
  std::map<std::string, TensorDesc> output_descs;
};

CompliantNodeBuilder::CompliantNodeBuilder(Graph *graph) : draft_(std::make_unique<Draft>()) { draft_->graph = graph; }
CompliantNodeBuilder::CompliantNodeBuilder(CompliantNodeBuilder &&) noexcept = default;
CompliantNodeBuilder &CompliantNodeBuilder::operator=(CompliantNodeBuilder &&) noexcept = default;
CompliantNodeBuilder::~CompliantNodeBuilder() = default;

CompliantNodeBuilder &CompliantNodeBuilder::OpType(const char_t *type) {
  draft_->schema.type = Text(type);
  return *this;
}

CompliantNodeBuilder &CompliantNodeBuilder::Name(const char_t *name) {
  draft_->name = Text(name);
  return *this;
}

CompliantNodeBuilder &CompliantNodeBuilder::IrDefInputs(const std::vector<IrInputDef> &inputs) {
  draft_->schema.inputs.clear();
  for (const IrInputDef &input : inputs) draft_->schema.inputs.push_back({input.name, KindOf(input.ir_input_type)});
  return *this;
}

CompliantNodeBuilder &CompliantNodeBuilder::IrDefInputsV2(const IrInputDefV2 *inputs, size_t count) {
  draft_->schema.inputs.clear();
  for (size_t i = 0; i < count; ++i)
    draft_->schema.inputs.push_back({inputs[i].GetName(), KindOf(inputs[i].GetInputType())});
  return *this;
}

CompliantNodeBuilder &CompliantNodeBuilder::IrDefOutputs(const std::vector<IrOutputDef> &outputs) {
  draft_->schema.outputs.clear();
  for (const IrOutputDef &output : outputs)
    draft_->schema.outputs.push_back({output.name, KindOf(output.ir_output_type)});
  return *this;
}

CompliantNodeBuilder &CompliantNodeBuilder::IrDefOutputsV2(const IrOutputDefV2 *outputs, size_t count) {
  draft_->schema.outputs.clear();
  for (size_t i = 0; i < count; ++i)
    draft_->schema.outputs.push_back({outputs[i].GetName(), KindOf(outputs[i].GetOutputType())});
  return *this;
}

CompliantNodeBuilder &CompliantNodeBuilder::IrDefAttrs(const std::vector<IrAttrDef> &attrs) {
  draft_->attrs.clear();
  for (const IrAttrDef &attr : attrs) draft_->attrs.emplace_back(attr.attr_name, attr.attr_default_value);
  return *this;
}

CompliantNodeBuilder &CompliantNodeBuilder::IrDefAttrsV2(const IrAttrDefV2 *attrs, size_t count) {
  draft_->attrs.clear();
  for (size_t i = 0; i < count; ++i)
    draft_->attrs.emplace_back(Text(attrs[i].GetAttrName()), attrs[i].GetDefaultValue());
  return *this;
}

CompliantNodeBuilder &CompliantNodeBuilder::IrDefInputsV2(const std::vector<IrInputDefV2> &inputs) {
  return IrDefInputsV2(inputs.data(), inputs.size());
}

CompliantNodeBuilder &CompliantNodeBuilder::IrDefOutputsV2(const std::vector<IrOutputDefV2> &outputs) {
  return IrDefOutputsV2(outputs.data(), outputs.size());
}

CompliantNodeBuilder &CompliantNodeBuilder::IrDefAttrsV2(const std::vector<IrAttrDefV2> &attrs) {
  return IrDefAttrsV2(attrs.data(), attrs.size());
}

CompliantNodeBuilder &CompliantNodeBuilder::InstanceDynamicInputNum(const char_t *port, int32_t count) {
  draft_->input_sizes[Text(port)] = count;
  return *this;
}

CompliantNodeBuilder &CompliantNodeBuilder::InstanceDynamicOutputNum(const char_t *port, int32_t count) {
  draft_->output_sizes[Text(port)] = count;
  return *this;
}

CompliantNodeBuilder &CompliantNodeBuilder::InstanceOutputDataType(const char_t *slot, DataType type) {
  draft_->output_descs[Text(slot)].SetDataType(type);
  return *this;
}

CompliantNodeBuilder &CompliantNodeBuilder::InstanceOutputShape(const char_t *slot, const std::vector<int64_t> &shape) {
  return InstanceOutputOriginShape(slot, shape).InstanceOutputStorageShape(slot, shape);
}

CompliantNodeBuilder &CompliantNodeBuilder::InstanceOutputOriginShape(const char_t *slot,
                                                                      const std::vector<int64_t> &shape) {
  draft_->output_descs[Text(slot)].SetOriginShape(Shape(shape));
  return *this;
}

CompliantNodeBuilder &CompliantNodeBuilder::InstanceOutputStorageShape(const char_t *slot,
                                                                       const std::vector<int64_t> &shape) {
  draft_->output_descs[Text(slot)].SetShape(Shape(shape));
  return *this;
}

CompliantNodeBuilder &CompliantNodeBuilder::InstanceOutputFormat(const char_t *slot, Format format) {
  return InstanceOutputOriginFormat(slot, format).InstanceOutputStorageFormat(slot, format);
}

CompliantNodeBuilder &CompliantNodeBuilder::InstanceOutputOriginFormat(const char_t *slot, Format format) {
  draft_->output_descs[Text(slot)].SetOriginFormat(format);
  return *this;
}

CompliantNodeBuilder &CompliantNodeBuilder::InstanceOutputStorageFormat(const char_t *slot, Format format) {
  draft_->output_descs[Text(slot)].SetFormat(format);
  return *this;
}

GNode CompliantNodeBuilder::Build() const {
  return esgen::ResultOf([&] {
    esgen::Schema schema = draft_->schema;
    const std::string &type = draft_->schema.type;
    if (type.empty()) esgen::Fail({"a node needs a type"});
    if (draft_->graph == nullptr) esgen::Fail({type, ": the graph is null; is it already built?"});
    esgen::Graph &graph = Access::Of(*draft_->graph);
    SizeDynamicPorts(type, schema.inputs, draft_->input_sizes);
    SizeDynamicPorts(type, schema.outputs, draft_->output_sizes);

    const std::vector<std::string> slots = esgen::SlotNames(schema.outputs);
    std::vector<esgen::DescPtr> descs(slots.size());
    size_t described = 0;
    for (size_t i = 0; i < slots.size(); ++i) {
      const auto desc = draft_->output_descs.find(slots[i]);
      if (desc == draft_->output_descs.end()) continue;
      descs[i] = Access::Of(desc->second);
      ++described;
    }
    if (described < draft_->output_descs.size())
      esgen::Fail({type, ": a type, shape or format is given for an output that it lacks"});

    esgen::Attrs attrs;
    for (const auto &[name, value] : draft_->attrs) {
      schema.attr_names.push_back(name);
      if (Access::IsSet(value)) attrs.Set(name, esgen::Value(Access::Of(value)));
    }

    // GE takes any name, and passes give a new node that of the node which it is about to replace.
    if (graph.Find(draft_->name) != nullptr && !EsgenHasPasses())
      esgen::Fail({"graph '", graph.name, "' already has a node named '", draft_->name, "'"});
    std::string name = graph.UniqueName(draft_->name.empty() ? type : draft_->name);
    esgen::Node &node = graph.Insert(graph.AddSchema(schema), std::move(name), std::move(attrs));
    for (size_t i = 0; i < slots.size(); ++i) node.outputs[i].desc = std::move(descs[i]);
    return Access::Wrap(node);
  });
}

}  // namespace ge::es
