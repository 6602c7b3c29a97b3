// REG_OP, which turns a prototype into a class of ge::op. Lists of data types are dropped unread.
#ifndef ESGEN_GRAPH_OPERATOR_REG_H_
#define ESGEN_GRAPH_OPERATOR_REG_H_

#include "graph/operator.h"

namespace esgen::classic {

// The values of each attribute type. An operator cannot hold the last four, which no portable graph stores.
using Int = int64_t;
using Float = float;
using Bool = bool;
using String = ge::AscendString;
using Type = ge::DataType;
using Tensor = ge::Tensor;
using ListInt = std::vector<int64_t>;
using ListFloat = std::vector<float>;
using ListBool = std::vector<bool>;
using ListString = std::vector<ge::AscendString>;
using ListType = std::vector<ge::DataType>;
using ListListInt = std::vector<std::vector<int64_t>>;
struct Unsupported : ge::AttrValue {
  Unsupported(std::initializer_list<int> = {}) {}
};
using Bytes = Unsupported;
using ListTensor = Unsupported;
using NamedAttrs = Unsupported;
using ListNamedAttrs = Unsupported;

template <typename T>
ge::AttrValue Held(const T &value) {
  ge::AttrValue held;
  held.SetAttrValue(value);
  return held;
}
inline ge::AttrValue Held(const Unsupported &) { return {}; }

// A prototype reads `REG_OP(A).INPUT(...).OUTPUT(...)`. Each macro ends in one of these, for the next dot to act on.
struct Link {
  void Next() {}
};

}  // namespace esgen::classic

// Calls the step `id`, which the macro then goes on to define after its public members.
#define ESGEN_STEP(id) \
  Next();              \
  id();                \
  }                    \
                       \
 public:
#define ESGEN_STEP_BODY(id, ...) \
 private:                        \
  void id() {                    \
    __VA_ARGS__;                 \
    ::esgen::classic::Link()

#define REG_OP(x)                                                          \
  namespace op {                                                           \
  class x : public ::ge::Operator {                                        \
    using Self = x;                                                        \
                                                                           \
   public:                                                                 \
    x() : x("") {}                                                         \
    explicit x(const char *name) : ::ge::Operator(name, #x) { Declare(); } \
    explicit x(const std::string &name) : x(name.c_str()) {}               \
    explicit x(const ::ge::AscendString &name) : x(name.GetString()) {}    \
    ESGEN_STEP_BODY(Declare, (void)0)

#define OP_END_FACTORY_REG(x) \
  Next();                     \
  }                           \
  }                           \
  ;                           \
  }

#define ESGEN_PORT(step, is_input, Side, name, getter, setter, kind)                                \
  ESGEN_STEP(step)                                                                                  \
  ::ge::TensorDesc getter() const { return Get##Side##DescByName(name); }                           \
  ::ge::graphStatus setter(const ::ge::TensorDesc &desc) { return Update##Side##Desc(name, desc); } \
  ESGEN_STEP_BODY(step, DeclarePort(is_input, name, kind))
#define INPUT(x, ...) ESGEN_PORT(Input_##x, true, Input, #x, get_input_desc_##x, update_input_desc_##x, ESGEN_REQUIRED)
#define OPTIONAL_INPUT(x, ...) \
  ESGEN_PORT(Input_##x, true, Input, #x, get_input_desc_##x, update_input_desc_##x, ESGEN_OPTIONAL)
#define OUTPUT(x, ...) \
  ESGEN_PORT(Output_##x, false, Output, #x, get_output_desc_##x, update_output_desc_##x, ESGEN_REQUIRED)

#define ESGEN_DYNAMIC_PORT(step, is_input, Side, name, creator, getter, setter)                                \
  ESGEN_STEP(step)                                                                                             \
  Self &creator(uint32_t count) { return AddSlots(is_input, name, count), *this; }                             \
  ::ge::TensorDesc getter(uint32_t index) const { return Get##Side##DescByName(SlotOf(name, index).c_str()); } \
  ::ge::graphStatus setter(uint32_t index, const ::ge::TensorDesc &desc) {                                     \
    return Update##Side##Desc(SlotOf(name, index).c_str(), desc);                                              \
  }                                                                                                            \
  ESGEN_STEP_BODY(step, DeclarePort(is_input, name, ESGEN_DYNAMIC))
#define DYNAMIC_INPUT(x, ...)                                                                          \
  ESGEN_DYNAMIC_PORT(Input_##x, true, Input, #x, create_dynamic_input_##x, get_dynamic_input_desc_##x, \
                     update_dynamic_input_desc_##x)
#define DYNAMIC_OUTPUT(x, ...)                                                                              \
  ESGEN_DYNAMIC_PORT(Output_##x, false, Output, #x, create_dynamic_output_##x, get_dynamic_output_desc_##x, \
                     update_dynamic_output_desc_##x)

#define ESGEN_ATTR(step, name, Type, getter, setter, ...)                                                           \
  ESGEN_STEP(step)                                                                                                  \
  Self &setter(const ::esgen::classic::Type &value) { return SetAttr(name, ::esgen::classic::Held(value)), *this; } \
  template <typename T>                                                                                             \
  ::ge::graphStatus getter(T &value) const {                                                                        \
    return GetAttr(name, value);                                                                                    \
  }                                                                                                                 \
  ESGEN_STEP_BODY(step, __VA_ARGS__)
#define REQUIRED_ATTR(x, Type) ESGEN_ATTR(Attr_##x, #x, Type, get_attr_##x, set_attr_##x, DeclareAttr(#x, #Type, true))
#define ATTR(x, Type, ...)                                                                  \
  ESGEN_ATTR(Attr_##x, #x, Type, get_attr_##x, set_attr_##x, DeclareAttr(#x, #Type, false), \
             set_attr_##x(::esgen::classic::Type(__VA_ARGS__)))

// Subgraphs are set on the node.
#define DATATYPE(...) Next(), ::esgen::classic::Link()
#define GRAPH(x) DATATYPE(x)
#define DYNAMIC_GRAPH(x) DATATYPE(x)

#endif
