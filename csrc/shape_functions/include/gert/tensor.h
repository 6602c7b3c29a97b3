// The tensors and attributes that a shape function reads.
#pragma once

#include <vector>

#include "gert/shape.h"
#include "graph/error_codes.h"
#include "graph/types.h"

namespace gert {

struct StorageFormat {
  ge::Format GetOriginFormat() const {
    if (format_ == ge::FORMAT_RESERVED) esgen::shape_functions::StopForUnknown();
    return format_;
  }
  ge::Format GetStorageFormat() const { return GetOriginFormat(); }

  ge::Format format_ = ge::FORMAT_ND;
};

struct CompileTimeTensorDesc : StorageFormat {
  ge::DataType GetDataType() const {
    if (dtype_ == ge::DT_UNDEFINED) esgen::shape_functions::StopForUnknown();
    return dtype_;
  }
  const StorageFormat &GetFormat() const { return *this; }

  ge::DataType dtype_ = ge::DT_UNDEFINED;
};

struct Tensor : CompileTimeTensorDesc, StorageShape {
  const StorageShape &GetShape() const { return *this; }
  int64_t GetShapeSize() const { return shape_.GetShapeSize(); }

  // As in GE, an input has data only if the operator declares that it depends on its value.
  void *GetAddr() const;
  template <typename T>
  const T *GetData() const {
    return static_cast<const T *>(GetAddr());
  }
  size_t GetSize() const { return GetAddr() != nullptr ? GetShapeSize() * ge::GetSizeByDataType(GetDataType()) : 0; }
  const Tensor &GetTensorData() const { return *this; }

  const void *value_ = nullptr;
  bool value_is_declared_ = false;
};

struct ContinuousVector : EsgenShapeList {
  size_t GetSize() const { return size; }
  size_t GetCapacity() const { return size; }
  const void *GetData() const { return elements; }
};

template <typename T>
struct TypedContinuousVector : ContinuousVector {
  const T *GetData() const { return static_cast<const T *>(elements); }
};

struct ContinuousVectorVector : ContinuousVector {
  const ContinuousVector *Get(size_t index) const { return static_cast<const ContinuousVector *>(elements) + index; }
};

// Attributes are found by position. As in CANN, nothing checks their types.
struct RuntimeAttrs {
  template <typename T>
  const T *GetAttrPointer(size_t index) const {
    if (index >= values_.size()) return nullptr;
    if (values_[index] == nullptr) esgen::shape_functions::StopForUnknown();
    return static_cast<const T *>(values_[index]);
  }
  const int64_t *GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
  const float *GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
  const bool *GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
  const char *GetStr(size_t index) const { return GetAttrPointer<char>(index); }
  auto GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
  auto GetListFloat(size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }
  auto GetListListInt(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }
  size_t GetAttrNum() const { return values_.size(); }

  std::vector<const void *> values_;
};

}  // namespace gert
