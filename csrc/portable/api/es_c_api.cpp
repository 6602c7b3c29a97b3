// The functions of esgen_base.h.
#include <algorithm>

#include "api/access.h"
#include "es_graph_builder.h"

using esgen::Access;
using esgen::Required;
using esgen::ResultOf;
using esgen::StatusOf;

namespace {

// Null, after saying so, if the handle is.
template <typename Handle>
Handle *Checked(Handle *handle) {
  return esgen::Attempt([&] { Access::Of(handle); }) ? handle : esgen::Failed<Handle *>();
}

esgen::Tensor CopyTensor(const void *data, const int64_t *dims, int64_t dim_num, ge::DataType type, ge::Format format) {
  esgen::Dims shape = esgen::ToDims(dims, dim_num);
  esgen::Blob bytes = esgen::Blob::Copy(data, esgen::ByteSize(type, shape));
  return esgen::MakeTensor(type, format, std::move(shape), std::move(bytes));
}

EsCTensor *Release(esgen::Tensor tensor) {
  return reinterpret_cast<EsCTensor *>(new ge::Tensor(Access::Wrap(std::move(tensor))));
}

EsCTensorHolder *CreateConst(EsCGraphBuilder *builder, const void *data, const int64_t *dims, int64_t dim_num,
                             ge::DataType type) {
  return esgen::HolderOf(builder, [&](esgen::Builder &into) -> auto & {
    return into.AddConst(CopyTensor(data, dims, dim_num, type, ge::FORMAT_ND));
  });
}

std::string_view AttrName(const char *name) { return Required(name, "the attribute's name"); }
esgen::Value ToValue(int64_t value) { return value; }
esgen::Value ToValue(bool value) { return value; }
esgen::Value ToValue(const char *value) { return std::string(Required(value, "the attribute's value")); }

void SetTensorAttr(esgen::Output &output, std::string_view name, esgen::Value value) {
  output.node->SetOutputDesc(output.index, esgen::WithAttr(output.desc, name, std::move(value)));
}

}  // namespace

EsCGraphBuilder *EsCreateGraphBuilder(const char *name) {
  return ResultOf([&] { return new EsCGraphBuilder(name); });
}

void EsDestroyGraphBuilder(EsCGraphBuilder *builder) {
  if (builder != &Access::DestroyedBuilder()) delete builder;
}

uint32_t EsSetGraphOutput(EsCTensorHolder *tensor, int64_t output_index) {
  if (tensor == nullptr) esgen::NoteNullOutput(output_index);
  return Checked(tensor) ? tensor->GetOwnerBuilder().SetGraphOutput(tensor, output_index) : ge::FAILED;
}

EsCGraph *EsBuildGraphAndReset(EsCGraphBuilder *builder) {
  return Checked(builder) ? reinterpret_cast<EsCGraph *>(builder->BuildGraphAndReset().release()) : nullptr;
}

EsCTensorHolder *EsCreateGraphInput(EsCGraphBuilder *builder, int64_t index) {
  return Checked(builder) ? builder->AddGraphInput(index) : nullptr;
}

EsCTensorHolder *EsCreateGraphInputWithDetails(EsCGraphBuilder *builder, int64_t index, const char *name,
                                               const char *type, C_DataType data_type, C_Format format,
                                               const int64_t *shape, int64_t dim_num) {
  return Checked(builder) ? builder->AddGraphInput(index, name, type, data_type, format, shape, dim_num) : nullptr;
}

EsCTensorHolder *EsCreateVariable(EsCGraphBuilder *builder, int32_t index, const char *name) {
  return esgen::HolderOf(builder, [&](esgen::Builder &into) -> auto & {
    return into.AddVariable(index, std::string(Required(name, "the variable's name")));
  });
}

#define ESGEN_CONSTANTS(Suffix, Type, data_type)                                                           \
  EsCTensorHolder *EsCreateConst##Suffix(EsCGraphBuilder *builder, const Type *value, const int64_t *dims, \
                                         int64_t dim_num) {                                                \
    return CreateConst(builder, value, dims, dim_num, data_type);                                          \
  }                                                                                                        \
  EsCTensorHolder *EsCreateVector##Suffix(EsCGraphBuilder *builder, const Type *value, int64_t size) {     \
    return CreateConst(builder, value, &size, 1, data_type);                                               \
  }                                                                                                        \
  EsCTensorHolder *EsCreateScalar##Suffix(EsCGraphBuilder *builder, Type value) {                          \
    return CreateConst(builder, &value, nullptr, 0, data_type);                                            \
  }
ESGEN_CONSTANT_TYPES(ESGEN_CONSTANTS)
#undef ESGEN_CONSTANTS

EsCTensor *EsCreateEsCTensor(const void *data, const int64_t *dims, int64_t dim_num, C_DataType data_type,
                             C_Format format) {
  return ResultOf([&] {
    return Release(
        CopyTensor(data, dims, dim_num, static_cast<ge::DataType>(data_type), static_cast<ge::Format>(format)));
  });
}

EsCTensor *EsCreateEsCTensorFromFile(const char *path, const int64_t *dims, int64_t dim_num, C_DataType data_type,
                                     C_Format format) {
  return ResultOf([&] {
    return Release(esgen::ReadTensor(std::string(Required(path, "the path")), static_cast<ge::DataType>(data_type),
                                     static_cast<ge::Format>(format), esgen::ToDims(dims, dim_num)));
  });
}

uint32_t EsSetDataType(EsCTensorHolder *tensor, C_DataType data_type) {
  return Checked(tensor) ? tensor->SetDataType(static_cast<ge::DataType>(data_type)) : ge::FAILED;
}

uint32_t EsSetFormat(EsCTensorHolder *tensor, C_Format format) {
  return Checked(tensor) ? tensor->SetFormat(static_cast<ge::Format>(format)) : ge::FAILED;
}

uint32_t EsSetShape(EsCTensorHolder *tensor, const int64_t *shape, int64_t dim_num) {
  esgen::Dims dims;
  return esgen::Attempt([&] { dims = esgen::ToDims(shape, dim_num); }) && Checked(tensor)
             ? tensor->SetShape(ge::Shape(dims))
             : ge::FAILED;
}

uint32_t EsSetOriginSymbolShape(EsCTensorHolder *tensor, const char *const *shape, int64_t dim_num) {
  return Checked(tensor) ? tensor->SetOriginSymbolShape(shape, dim_num) : ge::FAILED;
}

uint32_t EsAddControlEdge(EsCTensorHolder *target, EsCTensorHolder **sources, int64_t source_num) {
  return StatusOf([&] {
    esgen::Node &node = *Access::Of(target).node;
    if (source_num < 0 || (source_num > 0 && sources == nullptr))
      esgen::Fail({"the list of ", source_num, " control inputs is invalid"});
    std::vector<esgen::Node *> nodes;
    esgen::ApiBuilder &state = Access::StateOf(target);
    if (state.HasFailure() && (source_num == 0 || std::count(sources, sources + source_num, nullptr) > 0)) {
      state.failed = state.lacks_control_edge = true;
      state.CheckNoFailure("a control input is null, or their list is empty");
    }
    for (int64_t i = 0; i < source_num; ++i) nodes.push_back(Access::Of(sources[i]).node);
    state.builder->AddControlEdges(node, nodes);
  });
}

EsCGraphBuilder *EsGetOwnerBuilder(EsCTensorHolder *tensor) {
  return Checked(tensor) ? &tensor->GetOwnerBuilder() : nullptr;
}

EsCNode *EsGetProducer(EsCTensorHolder *tensor) {
  return Checked(tensor) ? reinterpret_cast<EsCNode *>(&tensor->GetProducer()) : nullptr;
}

#define ESGEN_ATTR_SETTERS(Kind, Type)                                                                   \
  uint32_t EsSet##Kind##AttrForGraph(EsCGraphBuilder *builder, const char *name, Type value) {           \
    return StatusOf([&] { Access::Of(builder).OpenGraph().attrs.Set(AttrName(name), ToValue(value)); }); \
  }                                                                                                      \
  uint32_t EsSet##Kind##AttrForTensor(EsCTensorHolder *tensor, const char *name, Type value) {           \
    return StatusOf([&] { SetTensorAttr(Access::Of(tensor), AttrName(name), ToValue(value)); });         \
  }                                                                                                      \
  uint32_t EsSet##Kind##AttrForNode(EsCTensorHolder *tensor, const char *name, Type value) {             \
    return StatusOf([&] { Access::Of(tensor).node->SetAttr(AttrName(name), ToValue(value)); });          \
  }
ESGEN_ATTR_SETTERS(Int64, int64_t)
ESGEN_ATTR_SETTERS(String, const char *)
ESGEN_ATTR_SETTERS(Bool, bool)
#undef ESGEN_ATTR_SETTERS

void EsgenClearFailure(EsCGraphBuilder *builder) {
  esgen::Attempt([&] {
    Access::StateOf(builder).ClearFailure();
    esgen::OwnFailureLog().message.clear();
  });
}

uint32_t EsgenSaveGraph(const EsCGraph *graph, const char *path) {
  return (graph != nullptr ? *reinterpret_cast<const ge::Graph *>(graph) : ge::Graph()).SaveToFile(path);
}

void EsgenDestroyGraph(EsCGraph *graph) { delete reinterpret_cast<ge::Graph *>(graph); }
