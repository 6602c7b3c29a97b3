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

// Exactly, where CANN's lets floats differ by 1e-6.
template <typename T>
bool ValuesEqual(const T &a, const T &b) {
  return a == b;
}

// Empty, which leaves the attribute unset, only if the two are exactly equal.
template <typename T>
AttrValue CreateFromIfNotEqual(const T &value, const std::decay_t<const T> &default_value) {
  return ValuesEqual<std::decay_t<const T>>(value, default_value) ? AttrValue() : CreateFrom(value);
}

ESGEN_API graphStatus AddEdgeAndUpdatePeerDesc(Graph &graph, GNode &source, int32_t output, GNode &target,
                                               int32_t input);

// Adds a node for which there is no generated function. The caller connects its inputs.
class ESGEN_API CompliantNodeBuilder {
 public:
  enum IrAttrType { kEsAttrRequired, kEsAttrOptional };
  enum IrInputType { kEsIrInputRequired, kEsIrInputOptional, kEsIrInputDynamic, kEsIrInputTypeEnd };
  enum IrOutputType { kEsIrOutputRequired, kEsIrOutputDynamic, kEsIrOutputTypeEnd };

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

  // The same definitions behind methods, which on CANN keep std::string out of the ABI.
  class IrInputDefV2 {
   public:
    IrInputDefV2() = default;
    IrInputDefV2(const char_t *name, IrInputType type, const char_t *symbol_id) {
      Name(name).InputType(type).SymbolId(symbol_id);
    }

    IrInputDefV2 &Name(const char_t *name) { return Assign(*this, def_.name, name); }
    IrInputDefV2 &InputType(IrInputType type) { return Assign(*this, def_.ir_input_type, type); }
    IrInputDefV2 &SymbolId(const char_t *symbol_id) { return Assign(*this, def_.symbol_id, symbol_id); }
    const char_t *GetName() const { return def_.name.c_str(); }
    IrInputType GetInputType() const { return def_.ir_input_type; }
    const char_t *GetSymbolId() const { return def_.symbol_id.c_str(); }

   private:
    IrInputDef def_{};
  };

  class IrOutputDefV2 {
   public:
    IrOutputDefV2() = default;
    IrOutputDefV2(const char_t *name, IrOutputType type, const char_t *symbol_id) {
      Name(name).OutputType(type).SymbolId(symbol_id);
    }

    IrOutputDefV2 &Name(const char_t *name) { return Assign(*this, def_.name, name); }
    IrOutputDefV2 &OutputType(IrOutputType type) { return Assign(*this, def_.ir_output_type, type); }
    IrOutputDefV2 &SymbolId(const char_t *symbol_id) { return Assign(*this, def_.symbol_id, symbol_id); }
    const char_t *GetName() const { return def_.name.c_str(); }
    IrOutputType GetOutputType() const { return def_.ir_output_type; }
    const char_t *GetSymbolId() const { return def_.symbol_id.c_str(); }

   private:
    IrOutputDef def_{};
  };

  class IrAttrDefV2 {
   public:
    IrAttrDefV2() = default;
    IrAttrDefV2(const char_t *name, IrAttrType type, const char_t *data_type, const AttrValue &value) {
      AttrName(name).AttrType(type).AttrDataType(data_type).DefaultValue(value);
    }

    IrAttrDefV2 &AttrName(const char_t *name) { return Assign(*this, def_.attr_name, name); }
    IrAttrDefV2 &AttrType(IrAttrType type) { return Assign(*this, def_.ir_attr_type, type); }
    IrAttrDefV2 &AttrDataType(const char_t *data_type) { return Assign(*this, def_.attr_data_type, data_type); }
    IrAttrDefV2 &DefaultValue(const AttrValue &value) { return Assign(*this, def_.attr_default_value, value); }
    const char_t *GetAttrName() const { return def_.attr_name.c_str(); }
    IrAttrType GetAttrType() const { return def_.ir_attr_type; }
    const char_t *GetAttrDataType() const { return def_.attr_data_type.c_str(); }
    const AttrValue &GetDefaultValue() const { return def_.attr_default_value; }

   private:
    IrAttrDef def_{};
  };

  explicit CompliantNodeBuilder(Graph *graph);
  CompliantNodeBuilder(CompliantNodeBuilder &&) noexcept;
  CompliantNodeBuilder &operator=(CompliantNodeBuilder &&) noexcept;
  ~CompliantNodeBuilder();

  CompliantNodeBuilder &OpType(const char_t *type);
  CompliantNodeBuilder &Name(const char_t *name);

  CompliantNodeBuilder &IrDefInputs(const std::vector<IrInputDef> &inputs);
  CompliantNodeBuilder &IrDefOutputs(const std::vector<IrOutputDef> &outputs);
  CompliantNodeBuilder &IrDefAttrs(const std::vector<IrAttrDef> &attrs);
  CompliantNodeBuilder &IrDefInputsV2(const IrInputDefV2 *inputs, size_t count);
  CompliantNodeBuilder &IrDefInputsV2(const std::vector<IrInputDefV2> &inputs);
  CompliantNodeBuilder &IrDefOutputsV2(const IrOutputDefV2 *outputs, size_t count);
  CompliantNodeBuilder &IrDefOutputsV2(const std::vector<IrOutputDefV2> &outputs);
  CompliantNodeBuilder &IrDefAttrsV2(const IrAttrDefV2 *attrs, size_t count);
  CompliantNodeBuilder &IrDefAttrsV2(const std::vector<IrAttrDefV2> &attrs);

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
  template <typename Def, typename T>
  static Def &Assign(Def &def, T &member, const T &value) {
    member = value;
    return def;
  }
  template <typename Def>
  static Def &Assign(Def &def, std::string &member, const char_t *text) {
    member = text != nullptr ? text : "";
    return def;
  }

  struct Draft;
  std::unique_ptr<Draft> draft_;
};

}  // namespace portable_es
}  // namespace es
}  // namespace ge

#endif
