#ifndef ESGEN_ES_C_TENSOR_HOLDER_H_
#define ESGEN_ES_C_TENSOR_HOLDER_H_

#include "esgen_base.h"
#include "graph/gnode.h"

// One output of a node. Only a builder makes these, and once that is destroyed, every use of them fails.
struct EsCTensorHolder {
  EsCTensorHolder() = delete;
  EsCTensorHolder(const EsCTensorHolder &) = delete;
  EsCTensorHolder &operator=(const EsCTensorHolder &) = delete;

  ESGEN_METHOD ge::Status SetDataType(ge::DataType type);
  ESGEN_METHOD ge::Status SetFormat(ge::Format format);
  ESGEN_METHOD ge::Status SetOriginFormat(ge::Format format);
  ESGEN_METHOD ge::Status SetStorageFormat(ge::Format format);
  ESGEN_METHOD ge::Status SetShape(const ge::Shape &shape);
  ESGEN_METHOD ge::Status SetOriginShape(const ge::Shape &shape);
  ESGEN_METHOD ge::Status SetStorageShape(const ge::Shape &shape);
  ESGEN_METHOD ge::Status SetOriginSymbolShape(const char *const *shape, int64_t dim_num);

  ESGEN_METHOD ge::GNode &GetProducer();
  ESGEN_METHOD int32_t GetOutIndex() const;
  ESGEN_METHOD EsCGraphBuilder &GetOwnerBuilder();
};

#endif
