#ifndef ESGEN_COMPLIANT_NODE_BUILDER_H_
#define ESGEN_COMPLIANT_NODE_BUILDER_H_

#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "graph/graph.h"

namespace ge {
namespace es {
inline namespace portable_es {

template <typename T>
AttrValue CreateFrom(const T &value) {
  AttrValue attr;
  attr.SetAttrValue(value);
  return attr;
}

// Empty, which leaves the attribute unset, only if the two are exactly equal.
template <typename T>
AttrValue CreateFromIfNotEqual(const T &value, const std::decay_t<T> &default_value) {
  return value == default_value ? AttrValue() : CreateFrom(value);
}

ESGEN_API graphStatus AddEdgeAndUpdatePeerDesc(Graph &graph, GNode &source, int32_t output, GNode &target,
                                               int32_t input);

// Adds a node for which there is no generated function. The caller connects its inputs.
class ESGEN_API CompliantNodeBuilder {
 public:
  enum IrAttrType { kEsAttrRequired, kEsAttrOptional };
  enum IrInputType { kEsIrInputRequired, kEsIrInputOptional, kEsIrInputDynamic };
  enum IrOutputType { kEsIrOutputRequired, kEsIrOutputDynamic };

  struct IrInputDef {
    std::string name;
    IrInputType ir_input_type;
    std::string symbol_id;
  };
  struct IrOutputDef {
    std::string name;
    IrOutputType ir_output_type;
    std::string symbol_id;
  };
  struct IrAttrDef {
    std::string attr_name;
    IrAttrType ir_attr_type;
    std::string attr_data_type;
    AttrValue attr_default_value;  // The node's value; empty leaves it unset.
  };

  // On CANN the V2 forms avoid std::string in the ABI. Here one form serves.
  using IrInputDefV2 = IrInputDef;
  using IrOutputDefV2 = IrOutputDef;
  using IrAttrDefV2 = IrAttrDef;

  explicit CompliantNodeBuilder(Graph *graph);
  CompliantNodeBuilder(CompliantNodeBuilder &&) noexcept;
  CompliantNodeBuilder &operator=(CompliantNodeBuilder &&) noexcept;
  ~CompliantNodeBuilder();

  CompliantNodeBuilder &OpType(const char_t *type);
  CompliantNodeBuilder &Name(const char_t *name);

  CompliantNodeBuilder &IrDefInputs(const std::vector<IrInputDef> &inputs);
  CompliantNodeBuilder &IrDefOutputs(const std::vector<IrOutputDef> &outputs);
  CompliantNodeBuilder &IrDefAttrs(const std::vector<IrAttrDef> &attrs);
  CompliantNodeBuilder &IrDefInputsV2(const std::vector<IrInputDef> &inputs) { return IrDefInputs(inputs); }
  CompliantNodeBuilder &IrDefOutputsV2(const std::vector<IrOutputDef> &outputs) { return IrDefOutputs(outputs); }
  CompliantNodeBuilder &IrDefAttrsV2(const std::vector<IrAttrDef> &attrs) { return IrDefAttrs(attrs); }
  CompliantNodeBuilder &IrDefInputsV2(const IrInputDef *inputs, size_t count);
  CompliantNodeBuilder &IrDefOutputsV2(const IrOutputDef *outputs, size_t count);
  CompliantNodeBuilder &IrDefAttrsV2(const IrAttrDef *attrs, size_t count);

  CompliantNodeBuilder &InstanceDynamicInputNum(const char_t *port, int32_t count);
  CompliantNodeBuilder &InstanceDynamicOutputNum(const char_t *port, int32_t count);

  CompliantNodeBuilder &InstanceOutputDataType(const char_t *slot, DataType type);
  CompliantNodeBuilder &InstanceOutputShape(const char_t *slot, const std::vector<int64_t> &shape);
  CompliantNodeBuilder &InstanceOutputOriginShape(const char_t *slot, const std::vector<int64_t> &shape);
  CompliantNodeBuilder &InstanceOutputStorageShape(const char_t *slot, const std::vector<int64_t> &shape);
  CompliantNodeBuilder &InstanceOutputFormat(const char_t *slot, Format format);
  CompliantNodeBuilder &InstanceOutputOriginFormat(const char_t *slot, Format format);
  CompliantNodeBuilder &InstanceOutputStorageFormat(const char_t *slot, Format format);

  // On failure, prints the cause and returns a node that every other call refuses.
  GNode Build() const;

 private:
  struct Draft;
  std::unique_ptr<Draft> draft_;
};

}  // namespace portable_es
}  // namespace es
}  // namespace ge

#endif
