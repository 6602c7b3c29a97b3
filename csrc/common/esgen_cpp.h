// What the generated C++ functions share, on either backend. A program may include thousands of those functions,
// so each conversion is one plain call here, with as little for the compiler to instantiate as possible.
#ifndef ESGEN_CPP_H_
#define ESGEN_CPP_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "es_c_graph_builder.h"
#include "es_graph_builder.h"
#include "es_tensor_like.h"
#include "esgen_base.h"
#include "esgen_log.h"

// Hidden, because these differ by backend and one process may hold both.
#pragma GCC visibility push(hidden)
namespace ge {
namespace es {
namespace wrap {

// A list converted for the C API. As a temporary, it lasts until the call that it is an argument of returns.
template <typename T>
struct Array {
  template <typename List, typename Convert>
  Array(List &list, Convert convert) : data(new T[list.size()]) {
    for (size_t i = 0; i < list.size(); ++i) data[i] = convert(list[i]);
  }
  Array(Array &&other) noexcept : data(other.data) { other.data = nullptr; }
  ~Array() { delete[] data; }

  T *data;
};

template <typename T>
int64_t Size(const std::vector<T> &list) {
  return static_cast<int64_t>(list.size());
}

inline EsCTensor *Release(std::unique_ptr<Tensor> &tensor) { return reinterpret_cast<EsCTensor *>(tensor.release()); }

inline EsCGraph *Release(std::unique_ptr<Graph> &graph) { return reinterpret_cast<EsCGraph *>(graph.release()); }

inline Array<EsCGraph *> Release(std::vector<std::unique_ptr<Graph>> &graphs) {
  return {graphs, [](std::unique_ptr<Graph> &graph) { return Release(graph); }};
}

inline EsCTensorHolder *Handle(const EsTensorHolder &tensor) {
#ifdef ESGEN_PORTABLE
  if (tensor.IsAbsent()) return ESGEN_ABSENT;
#endif
  return tensor.GetCTensorHolder();
}

inline Array<EsCTensorHolder *> Handles(const std::vector<EsTensorHolder> &tensors) {
  return {tensors, [](const EsTensorHolder &tensor) { return tensor.GetCTensorHolder(); }};
}

inline Array<bool> Bools(const std::vector<uint8_t> &flags) {
  return {flags, [](uint8_t flag) { return flag != 0; }};
}

inline Array<C_DataType> Types(const std::vector<DataType> &types) {
  return {types, [](DataType type) { return static_cast<C_DataType>(type); }};
}

inline Array<const int64_t *> Rows(const std::vector<std::vector<int64_t>> &rows) {
  return {rows, [](const std::vector<int64_t> &row) { return row.data(); }};
}

inline Array<int64_t> RowSizes(const std::vector<std::vector<int64_t>> &rows) { return {rows, Size<int64_t>}; }

inline const char **Strings(const std::vector<const char *> &strings) {
  return const_cast<const char **>(strings.data());
}

inline std::vector<EsTensorHolder> Holders(EsCTensorHolder **handles, int64_t count) {
  return std::vector<EsTensorHolder>(handles, handles + count);
}

inline EsCGraphBuilder *BuilderOf(const EsGraphBuilder *builder) {
  return builder != nullptr ? builder->GetCGraphBuilder() : nullptr;
}

inline EsCGraphBuilder *BuilderOf(const std::vector<EsTensorHolder> &tensors) {
  return tensors.empty() ? nullptr : EsTensorLike(tensors.front()).GetOwnerBuilder();
}

// Turns the numbers among a call's inputs into constants, left to right, so that their node names do not depend on
// the compiler. The portable backend removes them again if the call adds no node; GE's builder cannot.
class Constants {
 public:
  Constants(const EsTensorLike *const *inputs, EsCTensorHolder **tensors, size_t count,
            std::initializer_list<EsCGraphBuilder *> other_builders) {
    bool all_are_tensors = true;
    EsCGraphBuilder *builder = nullptr;
    for (size_t i = 0; i < count; ++i) {
      EsCGraphBuilder *owner = inputs[i]->GetOwnerBuilder();
      all_are_tensors = all_are_tensors && owner != nullptr;
      if (builder == nullptr) builder = owner;
    }
    for (EsCGraphBuilder *other : other_builders) {
      if (builder == nullptr) builder = other;
    }
    if (!all_are_tensors) builder_ = builder;
    before_ = Mark();
    for (size_t i = 0; i < count; ++i) tensors[i] = Handle(inputs[i]->ToTensorHolder(builder));
    after_ = Mark();
  }
  Constants(const Constants &) = delete;
  Constants &operator=(const Constants &) = delete;
  ~Constants() {
    if (after_ != before_ && Mark() == after_) RollBack();
  }

 private:
#ifdef ESGEN_PORTABLE
  size_t Mark() const { return builder_ != nullptr ? builder_->Mark() : 0; }
  void RollBack() const { builder_->RollBack(before_); }
#else
  size_t Mark() const { return 0; }
  void RollBack() const {}
#endif

  EsCGraphBuilder *builder_ = nullptr;
  size_t before_;
  size_t after_;
};

// The inputs of one call that may be numbers, as tensors.
template <size_t kCount>
struct Inputs {
  explicit Inputs(const EsTensorLike *const (&inputs)[kCount],
                  std::initializer_list<EsCGraphBuilder *> other_builders = {})
      : constants(inputs, at, kCount, other_builders) {}

  EsCTensorHolder *at[kCount];
  Constants constants;
};

}  // namespace wrap
}  // namespace es
}  // namespace ge
#pragma GCC visibility pop

#endif
