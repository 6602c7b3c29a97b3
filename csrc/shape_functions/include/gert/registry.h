// IMPL_OP_INFERSHAPE and IMPL_OP.
#pragma once

#include <cstring>

#include "gert/unused_contexts.h"
#include "graph/ascend_string.h"

// A method that ignores its arguments. It is always inlined, so nothing refers to a function that is passed to it.
#define ESGEN_IGNORED(method)                                    \
  template <typename = void, typename... Arguments>              \
  __attribute__((always_inline)) auto &method(Arguments &&...) { \
    return *this;                                                \
  }
// The same for a list in braces.
#define ESGEN_IGNORED_LIST(method, Element)                      \
  auto &method(std::initializer_list<Element>) { return *this; } \
  auto &method(const std::vector<Element> &) { return *this; }

namespace esgen::shape_functions {
struct Registration;
}

namespace gert {

// Several files may each register a part of one operator. For each part, the first registration counts.
class OpImplRegisterV2 {
 public:
  using InferShapeKernelFunc = ge::graphStatus (*)(InferShapeContext *);
  using InferDataTypeKernelFunc = ge::graphStatus (*)(InferDataTypeContext *);

  OpImplRegisterV2(const char *op_type, const char *file);

  OpImplRegisterV2 &InferShape(InferShapeKernelFunc function);
  OpImplRegisterV2 &InferDataType(InferDataTypeKernelFunc function);
  OpImplRegisterV2 &InferOutDataTypeSameWithFirstInput();
  OpImplRegisterV2 &InputsDataDependency(std::initializer_list<int32_t> ports);

  // Private attributes follow the prototype's. This gives the value for a node that lacks one. It is never freed.
  auto &PrivateAttr(const char *name, const char *text = nullptr) { return Add({name, text ? strdup(text) : text}); }
  template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
  auto &PrivateAttr(const char *name, T number) {
    return Add({name, std::memcpy(new int64_t(0), &number, sizeof number)});
  }
  template <typename T>
  auto &PrivateAttr(const char *name, const std::vector<T> &list) {
    return Add({name, new EsgenShapeList{list.size(), (new std::vector<T>(list))->data()}});
  }

  ESGEN_IGNORED(InferShapeRange)
  ESGEN_IGNORED(InferFormat)
  ESGEN_IGNORED(Tiling)
  ESGEN_IGNORED(TilingParse)
  ESGEN_IGNORED(GenSimplifiedKey)
  ESGEN_IGNORED(OpExecuteFunc)
  ESGEN_IGNORED_LIST(HostInputs, int32_t)
  ESGEN_IGNORED_LIST(NullableOutputs, int32_t)
  ESGEN_IGNORED_LIST(OutputShapeDependOnCompute, int32_t)
  auto &TilingInputsDataDependency(std::initializer_list<int32_t>, std::initializer_list<TilingPlacement> = {}) {
    return *this;
  }

 private:
  OpImplRegisterV2 &Add(EsgenShapeAttr attr);

  esgen::shape_functions::Registration *registration_;
  const char *file_;
};

}  // namespace gert

// The build defines ESGEN_SHAPE_FILE, and looks for these names to see which operators a file really registers.
#define ESGEN_JOIN_NOW(a, b) a##b
#define ESGEN_JOIN(a, b) ESGEN_JOIN_NOW(a, b)
#define ESGEN_REGISTRATION(op_type) __attribute__((used)) ESGEN_JOIN(esgen_registers_##op_type##_, __COUNTER__)

#define IMPL_OP(op_type) \
  static gert::OpImplRegisterV2 ESGEN_REGISTRATION(op_type) = gert::OpImplRegisterV2(#op_type, ESGEN_SHAPE_FILE)
#define IMPL_OP_INFERSHAPE IMPL_OP
#define IMPL_OP_OPTILING IMPL_OP
