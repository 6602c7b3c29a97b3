// The tensors and attributes that a shape function reads.
#pragma once

#include "gert/shape.h"
#include "graph/error_codes.h"
#include "graph/types.h"

namespace esgen::shape_functions {

// Ends the running call, because its answer depends on something that is not known.
[[noreturn]] void StopForUnknown();

template <typename T>
struct Span {
  T *At(size_t index) const { return index < size ? items + index : nullptr; }

  T *items;
  size_t size;
};

}  // namespace esgen::shape_functions

namespace gert {

struct StorageFormat {
  ge::Format GetOriginFormat() const {
    if (format_ == ge::FORMAT_RESERVED) esgen::shape_functions::StopForUnknown();
    return format_;
  }
  ge::Format GetStorageFormat() const { return GetOriginFormat(); }

 private:
  friend struct esgen::shape_functions::Access;

  ge::Format format_ = ge::FORMAT_ND;
};

class CompileTimeTensorDesc {
 public:
  ge::DataType GetDataType() const {
    if (dtype_ == ge::DT_UNDEFINED) esgen::shape_functions::StopForUnknown();
    return dtype_;
  }
  const StorageFormat &GetFormat() const { return format_; }
  ge::Format GetOriginFormat() const { return format_.GetOriginFormat(); }
  ge::Format GetStorageFormat() const { return format_.GetStorageFormat(); }

 private:
  friend struct esgen::shape_functions::Access;
  friend class InferDataTypeContext;

  ge::DataType dtype_ = ge::DT_UNDEFINED;
  StorageFormat format_;
};

class Tensor : public CompileTimeTensorDesc {
 public:
  const StorageShape &GetShape() const { return shape_; }
  const Shape &GetOriginShape() const { return shape_.GetOriginShape(); }
  const Shape &GetStorageShape() const { return shape_.GetStorageShape(); }
  int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }

  // As in GE, an input has data only if the operator declares that it depends on its value.
  const void *GetAddr() const;
  template <typename T>
  const T *GetData() const {
    return static_cast<const T *>(GetAddr());
  }
  size_t GetSize() const;  // In bytes.
  const Tensor &GetTensorData() const { return *this; }

 private:
  friend struct esgen::shape_functions::Access;
  friend class InferShapeContext;

  StorageShape shape_;
  const void *value_ = nullptr;
  bool value_is_declared_ = false;
};

class ContinuousVector : EsgenShapeList {
 public:
  size_t GetSize() const { return size; }
  size_t GetCapacity() const { return size; }
  const void *GetData() const { return elements; }
};

template <typename T>
class TypedContinuousVector : public ContinuousVector {
 public:
  const T *GetData() const { return static_cast<const T *>(ContinuousVector::GetData()); }
};

class ContinuousVectorVector : EsgenShapeList {
 public:
  size_t GetSize() const { return size; }
  const ContinuousVector *Get(size_t index) const { return static_cast<const ContinuousVector *>(elements) + index; }
};

// Attributes are found by position. As in CANN, nothing checks their types.
class RuntimeAttrs {
 public:
  template <typename T>
  const T *GetAttrPointer(size_t index) const {
    return static_cast<const T *>(ValueAt(index));
  }
  const int64_t *GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
  const float *GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
  const bool *GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
  const char *GetStr(size_t index) const { return GetAttrPointer<char>(index); }
  auto GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
  auto GetListFloat(size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }
  auto GetListListInt(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }
  size_t GetAttrNum() const { return values_.size; }

 private:
  friend struct esgen::shape_functions::Access;

  const void *ValueAt(size_t index) const;

  esgen::shape_functions::Span<const void *> values_{};
};

}  // namespace gert
