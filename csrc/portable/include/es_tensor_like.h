#ifndef ESGEN_ES_TENSOR_LIKE_H_
#define ESGEN_ES_TENSOR_LIKE_H_

#include <cstddef>
#include <memory>
#include <type_traits>
#include <vector>

#include "es_graph_builder.h"

namespace ge {
namespace es {
inline namespace portable_es {

// An operator's argument: a tensor, null for none, or numbers that become a DT_INT64 or DT_FLOAT constant.
class ESGEN_API EsTensorLike {
  template <typename T>
  static constexpr bool kIsInteger =
      std::is_integral_v<T> && !std::is_same_v<T, bool> && (std::is_signed_v<T> || sizeof(T) < sizeof(int64_t));

 public:
  EsTensorLike(const EsTensorHolder &tensor) : tensor_(tensor) {}
  EsTensorLike(std::nullptr_t) {}
  template <typename Integer, std::enable_if_t<kIsInteger<Integer>, int> = 0>
  EsTensorLike(Integer value) : value_(Scalar(static_cast<int64_t>(value))) {}
  template <typename Real, std::enable_if_t<std::is_floating_point_v<Real>, int> = 0>
  EsTensorLike(Real value) : value_(Scalar(static_cast<double>(value))) {}
  EsTensorLike(const std::vector<int64_t> &values);
  EsTensorLike(const std::vector<float> &values);
  EsTensorLike(const EsTensorLike &) = delete;
  EsTensorLike &operator=(const EsTensorLike &) = delete;
  ~EsTensorLike() {
    if (value_ != nullptr) Free(value_);
  }

  EsCGraphBuilder *GetOwnerBuilder() const {
    EsCTensorHolder *tensor = tensor_.GetCTensorHolder();
    return tensor != nullptr ? &tensor->GetOwnerBuilder() : nullptr;
  }
  EsTensorHolder ToTensorHolder(EsCGraphBuilder *builder) const {
    return value_ != nullptr ? EsTensorHolder(ToConst(builder)) : tensor_;
  }

 private:
  static Tensor *Scalar(int64_t value);
  static Tensor *Scalar(double value);
  static void Free(Tensor *value);
  EsCTensorHolder *ToConst(EsCGraphBuilder *builder) const;

  EsTensorHolder tensor_;
  Tensor *value_ = nullptr;  // Owned. Making and freeing it out of line keeps each call site small.
};

inline EsCGraphBuilder *ResolveBuilderImpl(std::nullptr_t) { return nullptr; }
inline EsCGraphBuilder *ResolveBuilderImpl(EsCGraphBuilder *builder) { return builder; }
inline EsCGraphBuilder *ResolveBuilderImpl(const EsGraphBuilder *builder) {
  return builder != nullptr ? builder->GetCGraphBuilder() : nullptr;
}
inline EsCGraphBuilder *ResolveBuilderImpl(const EsTensorLike &tensor) { return tensor.GetOwnerBuilder(); }
inline EsCGraphBuilder *ResolveBuilderImpl(EsCTensorHolder *tensor) {
  return EsTensorLike(EsTensorHolder(tensor)).GetOwnerBuilder();
}

template <typename Holder>
auto ResolveBuilderImpl(const std::vector<Holder> &tensors)
    -> decltype(ResolveBuilderImpl(EsTensorHolder(tensors[0]))) {
  for (const Holder &tensor : tensors) {
    if (EsCGraphBuilder *builder = ResolveBuilderImpl(tensor)) return builder;
  }
  return nullptr;
}

// The builder of the first argument that has one.
template <typename... Arguments>
EsCGraphBuilder *ResolveBuilder(const Arguments &...arguments) {
  EsCGraphBuilder *builder = nullptr;
  ((builder = builder != nullptr ? builder : ResolveBuilderImpl(arguments)), ...);
  return builder;
}

}  // namespace portable_es
}  // namespace es
}  // namespace ge

#endif
