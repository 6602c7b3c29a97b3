#ifndef ESGEN_ES_C_GRAPH_BUILDER_H_
#define ESGEN_ES_C_GRAPH_BUILDER_H_

#include <memory>
#include <vector>

#include "es_c_tensor_holder.h"
#include "graph/graph.h"

namespace esgen {
class Builder;
struct ApiBuilder;
}  // namespace esgen

namespace ge::es::wrap {
class __attribute__((visibility("hidden"))) Constants;
}

struct EsCGraphBuilder {
  ESGEN_METHOD explicit EsCGraphBuilder(const char *name = nullptr);
  ESGEN_METHOD ~EsCGraphBuilder();
  // The tensors follow the graph to its new builder.
  ESGEN_METHOD EsCGraphBuilder(EsCGraphBuilder &&other) noexcept;
  ESGEN_METHOD EsCGraphBuilder &operator=(EsCGraphBuilder &&other) noexcept;

  ESGEN_METHOD EsCTensorHolder *AddGraphInput(int64_t index, const char *name = nullptr, const char *type = nullptr,
                                              C_DataType data_type = C_DT_FLOAT, C_Format format = C_FORMAT_ND,
                                              const int64_t *dims = nullptr, int64_t dim_num = 0);
  ESGEN_METHOD EsCTensorHolder *AppendGraphInput(const char *name = nullptr, const char *type = nullptr);
  ESGEN_METHOD ge::Status SetGraphOutput(EsCTensorHolder *tensor, int64_t index);
  ESGEN_METHOD std::unique_ptr<ge::Graph> BuildGraphAndReset();

  // For nodes made with CompliantNodeBuilder. The graph is null once it is built.
  ESGEN_METHOD ge::Graph *GetGraph();
  ESGEN_METHOD ge::AscendString GenerateNodeName(const char *type);
  ESGEN_METHOD EsCTensorHolder *GetTensorHolderFromNode(const ge::GNode &node, int32_t index);
  ESGEN_METHOD std::vector<EsCTensorHolder *> *CreateDynamicTensorHolderFromNode(const ge::GNode &node, int32_t start,
                                                                                 int32_t count);

  // Keeps `value` until the builder is destroyed.
  template <typename T, typename Deleter = std::default_delete<T>>
  ESGEN_METHOD T *AddResource(std::unique_ptr<T> value, Deleter deleter = {}) {
    T *kept = value.get();
    return Keep(std::shared_ptr<T>(value.release(), std::move(deleter))) ? kept : nullptr;
  }

 private:
  friend esgen::Access;
  friend ge::es::wrap::Constants;

  ESGEN_METHOD explicit EsCGraphBuilder(std::shared_ptr<esgen::Builder> builder);

  // Takes back the constants made since Mark for a call that then failed. It frees them, so none may have been shown.
  ESGEN_METHOD size_t Mark() const;
  ESGEN_METHOD void RollBack(size_t mark);
  ESGEN_METHOD bool Keep(std::shared_ptr<void> resource);

  esgen::ApiBuilder *state_ = nullptr;
};

#endif
