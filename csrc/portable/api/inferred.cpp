// What inference knows, for C and C++.
#include <algorithm>

#include "api/access.h"
#include "es_tensor_holder.h"
#include "infer/inference.h"

namespace {

esgen::infer::TensorInfo InfoOfHolder(EsCTensorHolder *tensor) {
  esgen::infer::TensorInfo info;
  esgen::Attempt([&] { info = esgen::infer::InfoOf(esgen::Access::Of(tensor)); });
  return info;
}

}  // namespace

uint32_t EsgenSetCheck(EsCGraphBuilder *builder, bool check) {
  return esgen::StatusOf([&] { esgen::Access::Of(builder).graph()->checks = check; });
}

C_DataType EsgenGetDataType(EsCTensorHolder *tensor) { return static_cast<C_DataType>(InfoOfHolder(tensor).dtype); }

C_Format EsgenGetFormat(EsCTensorHolder *tensor) { return static_cast<C_Format>(InfoOfHolder(tensor).format); }

int64_t EsgenGetShape(EsCTensorHolder *tensor, int64_t *sizes, int64_t capacity) {
  const std::optional<esgen::Dims> shape = InfoOfHolder(tensor).shape();
  if (!shape) return -1;
  const auto rank = static_cast<int64_t>(shape->size());
  if (sizes != nullptr) std::copy_n(shape->begin(), std::min(rank, capacity), sizes);
  return rank;
}

std::vector<int64_t> ge::es::EsTensorHolder::GetShape() const {
  return InfoOfHolder(tensor_).shape().value_or(esgen::Dims{UNKNOWN_DIM_NUM});
}
