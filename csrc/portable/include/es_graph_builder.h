#ifndef ESGEN_ES_GRAPH_BUILDER_H_
#define ESGEN_ES_GRAPH_BUILDER_H_

#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "compliant_node_builder.h"
#include "es_c_graph_builder.h"
#include "es_tensor_holder.h"
#include "graph/graph.h"

// X(suffix in the C API, element type, data type)
#define ESGEN_CONSTANT_TYPES(X)      \
  X(Int64, int64_t, ge::DT_INT64)    \
  X(Int32, int32_t, ge::DT_INT32)    \
  X(UInt64, uint64_t, ge::DT_UINT64) \
  X(UInt32, uint32_t, ge::DT_UINT32) \
  X(Float, float, ge::DT_FLOAT)

namespace esgen {

// Null unless `count` elements of `element_size` bytes fill the shape exactly. A count of -1 trusts the shape.
ESGEN_API std::unique_ptr<ge::Tensor> NewTensor(const void *data, size_t element_size, int64_t count,
                                                const int64_t *dims, int64_t dim_num, ge::DataType type,
                                                ge::Format format);

// Null if `value` is.
ESGEN_API EsCTensorHolder *NewConst(EsCGraphBuilder *builder, std::unique_ptr<ge::Tensor> value);

}  // namespace esgen

namespace ge {
namespace es {
inline namespace portable_es {

template <typename T>
std::unique_ptr<Tensor> CreateTensor(const T *value, const int64_t *dims, int64_t dim_num, DataType type,
                                     Format format = FORMAT_ND) {
  return esgen::NewTensor(value, sizeof(T), -1, dims, dim_num, type, format);
}

template <typename T>
std::unique_ptr<Tensor> CreateTensorFromFile(const char *path, const std::vector<int64_t> &dims, DataType type,
                                             Format format = FORMAT_ND) {
  return std::unique_ptr<Tensor>(reinterpret_cast<Tensor *>(
      EsCreateEsCTensorFromFile(path, dims.data(), static_cast<int64_t>(dims.size()), static_cast<C_DataType>(type),
                                static_cast<C_Format>(format))));
}

template <typename T>
EsCTensorHolder *EsCreateConst(EsCGraphBuilder *builder, const T *value, const int64_t *dims, int64_t dim_num,
                               DataType type, Format format = FORMAT_ND) {
  return esgen::NewConst(builder, CreateTensor(value, dims, dim_num, type, format));
}

template <typename T>
EsCTensorHolder *EsCreateConstV2(EsCGraphBuilder *builder, const T *value, const int64_t *dims, int64_t dim_num,
                                 DataType type, Format format = FORMAT_ND) {
  return EsCreateConst(builder, value, dims, dim_num, type, format);
}

// Owns a graph under construction and all its tensors. A call that fails prints its cause and changes nothing.
class ESGEN_API EsGraphBuilder {
 public:
  using Dims = std::vector<int64_t>;

  explicit EsGraphBuilder(const char *name) : builder_(EsCreateGraphBuilder(name), EsDestroyGraphBuilder) {}

  EsTensorHolder CreateInput(int64_t index, const char *name = nullptr, const char *type = nullptr);
  EsTensorHolder CreateInput(int64_t index, const char *name, DataType type, Format format, const Dims &shape);
  std::vector<EsTensorHolder> CreateInputs(size_t count, size_t start = 0);
  template <size_t kCount>
  std::array<EsTensorHolder, kCount> CreateInputs(size_t start = 0) {
    std::array<EsTensorHolder, kCount> inputs;
    for (EsTensorHolder &input : inputs) input = CreateInput(static_cast<int64_t>(start++));
    return inputs;
  }
  EsTensorHolder CreateVariable(int32_t index, const char *name) {
    return EsCreateVariable(builder_.get(), index, name);
  }

  template <typename T>
  std::unique_ptr<Tensor> CreateTensor(const std::vector<T> &value, const Dims &dims, DataType type,
                                       Format format = FORMAT_ND) {
    return esgen::NewTensor(value.data(), sizeof(T), static_cast<int64_t>(value.size()), dims.data(),
                            static_cast<int64_t>(dims.size()), type, format);
  }
  std::unique_ptr<Tensor> CreateBoolTensor(const std::vector<bool> &value, const Dims &dims, Format format = FORMAT_ND);

  template <typename T>
  EsTensorHolder CreateConst(const std::vector<T> &value, const Dims &dims, DataType type, Format format = FORMAT_ND) {
    return esgen::NewConst(builder_.get(), CreateTensor(value, dims, type, format));
  }
  template <typename T>
  EsTensorHolder CreateConstV2(const std::vector<T> &value, const Dims &dims, DataType type,
                               Format format = FORMAT_ND) {
    return CreateConst(value, dims, type, format);
  }

  // ESGen's addition.
  EsTensorHolder CreateConst(std::unique_ptr<Tensor> value) {
    return esgen::NewConst(builder_.get(), std::move(value));
  }

  // Overloads, not templates, so that a call means what it means on CANN.
#define ESGEN_CONSTANTS(Suffix, Type, data_type)                                                     \
  EsTensorHolder CreateConst(const std::vector<Type> &value, const Dims &dims) {                     \
    return CreateConst(value, dims, data_type);                                                      \
  }                                                                                                  \
  EsTensorHolder CreateVector(const std::vector<Type> &value) {                                      \
    return EsCreateVector##Suffix(builder_.get(), value.data(), static_cast<int64_t>(value.size())); \
  }                                                                                                  \
  EsTensorHolder CreateScalar(Type value) { return EsCreateScalar##Suffix(builder_.get(), value); }
  ESGEN_CONSTANT_TYPES(ESGEN_CONSTANTS)
#undef ESGEN_CONSTANTS

  Status SetAttr(const char *name, int64_t value) { return EsSetInt64AttrForGraph(builder_.get(), name, value); }
  Status SetAttr(const char *name, const char *value) { return EsSetStringAttrForGraph(builder_.get(), name, value); }
  Status SetAttr(const char *name, bool value) { return EsSetBoolAttrForGraph(builder_.get(), name, value); }

  static int64_t SetOutput(const EsTensorHolder &tensor, int64_t index) {
    return EsSetGraphOutput(tensor.GetCTensorHolder(), index);
  }
  // Null if an output is empty, or if the input or output indexes have a gap. It succeeds once.
  std::unique_ptr<Graph> BuildAndReset(const std::vector<EsTensorHolder> &outputs = {}) const;

  EsCGraphBuilder *GetCGraphBuilder() const { return builder_.get(); }

 protected:
  // A template, so that `EsGraphBuilder(nullptr)` stays unambiguous.
  template <typename Owned, typename = std::enable_if_t<std::is_same<Owned, EsCGraphBuilder>::value>>
  explicit EsGraphBuilder(Owned *builder) : builder_(builder, EsDestroyGraphBuilder) {}

 private:
  std::unique_ptr<EsCGraphBuilder, void (*)(EsCGraphBuilder *)> builder_;
};

// These three turn C++ arguments into the C API's. They are templates so that only their users pay to compile them.
template <typename Type = DataType, typename CType = C_DataType>
std::vector<CType> DataTypesToEsCDataTypes(const std::vector<Type> &types) {
  std::vector<CType> converted;
  for (const Type type : types) converted.push_back(static_cast<CType>(type));
  return converted;
}

template <typename T>
std::pair<std::vector<const T *>, std::vector<int64_t>> ListListTypeToPtrAndCounts(
    const std::vector<std::vector<T>> &rows) {
  std::pair<std::vector<const T *>, std::vector<int64_t>> starts_and_sizes;
  for (const std::vector<T> &row : rows) {
    starts_and_sizes.first.push_back(row.data());
    starts_and_sizes.second.push_back(static_cast<int64_t>(row.size()));
  }
  return starts_and_sizes;
}

// The operator that is given the result frees the graphs.
template <typename Owner = std::unique_ptr<Graph>, typename Handle = EsCGraph *>
std::vector<Handle> GeGraphsToEsCGraphs(std::vector<Owner> graphs) {
  std::vector<Handle> handles(graphs.size());
  for (size_t i = 0; i < graphs.size(); ++i) handles[i] = reinterpret_cast<Handle>(graphs[i].release());
  return handles;
}

}  // namespace portable_es
}  // namespace es
}  // namespace ge

#endif
