// The helpers of Ops::Base that read the value of an input.
#pragma once

#include "gert/log.h"
#include "gert/shape_util.h"

namespace esgen::shape_functions {

// False unless the tensor holds 32-bit or 64-bit integers and has data.
bool ReadIntegers(const gert::Tensor *tensor, std::vector<int64_t> &integers);
ge::graphStatus Reduce(const gert::Shape &x, const std::vector<int64_t> &axes, bool keep_dims, gert::Shape &result);

}  // namespace esgen::shape_functions

namespace Ops::Base {

using namespace ge;  // CANN's header does the same, and vendors' code counts on it.

template <typename Context, typename T>
bool GetConstInt(const Context *context, int64_t index, T &value) {
  std::vector<int64_t> integers;
  if (!esgen::shape_functions::ReadIntegers(context->GetInputTensor(index), integers) || integers.empty()) return false;
  value = static_cast<T>(integers[0]);
  return true;
}

template <typename T>
bool GetValueToShape(const gert::Tensor *tensor, gert::Shape &shape) {
  const T *sizes = tensor->GetData<T>();
  if (sizes == nullptr) return false;
  shape.SetScalar();
  for (int64_t axis = 0; axis < tensor->GetShapeSize(); ++axis) shape.AppendDim(sizes[axis]);
  return true;
}

template <typename Context>
bool GetConstIntToShape(const Context *context, int64_t index, gert::Shape &shape) {
  std::vector<int64_t> sizes;
  if (!esgen::shape_functions::ReadIntegers(context->GetInputTensor(index), sizes)) return false;
  shape.SetScalar();
  for (const int64_t size : sizes) shape.AppendDim(size);
  return true;
}

template <typename T>
ge::graphStatus ReduceDimsWithKeepDims(const gert::Shape *x, const T *axes, int32_t count, gert::Shape *result) {
  return esgen::shape_functions::Reduce(*x, {axes, axes + count}, true, *result);
}

template <typename T>
ge::graphStatus ReduceDimsWithoutKeepDims(const gert::Shape *x, const T *axes, int32_t count, gert::Shape *result) {
  return esgen::shape_functions::Reduce(*x, {axes, axes + count}, false, *result);
}

template <typename T>
ge::graphStatus ReduceDims(const gert::Shape *x, const gert::Tensor *axes, int32_t count, bool keep_dims,
                           gert::Shape *result) {
  return esgen::shape_functions::Reduce(*x, {axes->GetData<T>(), axes->GetData<T>() + count}, keep_dims, *result);
}

ge::graphStatus InferShape4Reduce(gert::InferShapeContext *context);

}  // namespace Ops::Base
