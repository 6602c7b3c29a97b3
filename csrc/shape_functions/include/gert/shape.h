// gert::Shape. It behaves as CANN's does, and also notices writes, and reads past the rank of an input.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "infer/shape_function_abi.h"

namespace esgen::shape_functions {

struct Access;

// These belong to the call that is running. See runtime.cpp.
int64_t ReadPastRank(size_t input, size_t axis);
[[noreturn]] void FailOnAxis(size_t axis);

}  // namespace esgen::shape_functions

namespace gert {

struct Shape {
  static constexpr size_t kMaxDimNum = kEsgenMaxRank;
  static constexpr int64_t kInvalidDimValue = INT64_MIN;

  Shape() = default;
  Shape(const std::initializer_list<int64_t> &sizes) {
    if (sizes.size() > kMaxDimNum) return;
    for (const int64_t size : sizes) AppendDim(size);
  }
  Shape(const Shape &other) { *this = other; }
  Shape &operator=(const Shape &other);

  bool operator==(const Shape &other) const;
  bool operator!=(const Shape &other) const { return !(*this == other); }

  // The number of elements.
  int64_t GetShapeSize() const;
  bool IsScalar() const { return rank_ == 0; }
  size_t GetDimNum() const { return rank_; }
  int64_t GetDim(size_t axis) const { return axis < kMaxDimNum ? At(axis) : kInvalidDimValue; }
  const int64_t &operator[](size_t axis) const { return At(axis); }

  int64_t &operator[](size_t axis);
  void SetScalar() { SetDimNum(0); }
  void SetDimNum(size_t rank);
  // As in CANN, this raises the rank only to `axis`, which leaves the new size outside the shape.
  void SetDim(size_t axis, int64_t size);
  Shape &AppendDim(int64_t size);

 private:
  friend struct esgen::shape_functions::Access;

  int64_t &At(size_t axis) const;

  size_t rank_ = 0;
  mutable int64_t sizes_[kMaxDimNum] = {};
  size_t input_ = 0;  // The input that this is, or is a copy of, from 1 on.
  bool is_written_ = false;
};

// Inference sees only the original shape, so both are one.
struct StorageShape {
  const Shape &GetOriginShape() const { return shape_; }
  const Shape &GetStorageShape() const { return shape_; }
  const Shape &GetShape() const { return shape_; }
  bool operator==(const StorageShape &other) const { return shape_ == other.shape_; }
  bool operator!=(const StorageShape &other) const { return shape_ != other.shape_; }

 private:
  friend struct esgen::shape_functions::Access;
  friend class InferShapeContext;

  Shape shape_;
};

}  // namespace gert
