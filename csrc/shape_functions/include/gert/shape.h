// gert::Shape. It behaves as CANN's does, and also notices writes, and reads past the rank of an input.
#pragma once

#include <algorithm>
#include <cstdint>

#include "infer/shape_function_abi.h"

// These act on the call that is running. See runtime.cpp.
namespace esgen::shape_functions {
int64_t ReadPastRank(size_t input, size_t axis);
[[noreturn]] void FailOnAxis(size_t axis);
[[noreturn]] void StopForUnknown();  // The answer depends on something that is not known.
}  // namespace esgen::shape_functions

namespace gert {

// In gert's classes, a member whose name ends in an underscore is for ESGen's runtime, which fills it in.
struct Shape {
  static constexpr size_t kMaxDimNum = kEsgenMaxRank;
  static constexpr int64_t kInvalidDimValue = INT64_MIN;

  Shape() = default;
  Shape(const std::initializer_list<int64_t> &sizes) {
    if (sizes.size() > kMaxDimNum) return;
    for (const int64_t size : sizes) AppendDim(size);
  }
  Shape(const Shape &other) { *this = other; }
  Shape &operator=(const Shape &other) {
    SetDimNum(other.rank_);
    input_ = other.input_;
    for (size_t axis = 0; axis < rank_; ++axis) sizes_[axis] = other.sizes_[axis];
    return *this;
  }
  bool operator==(const Shape &b) const { return std::equal(sizes_, sizes_ + rank_, b.sizes_, b.sizes_ + b.rank_); }
  bool operator!=(const Shape &other) const { return !(*this == other); }

  int64_t GetShapeSize() const {
    int64_t count = 1;
    for (size_t axis = 0; axis < rank_; ++axis) {
      if (__builtin_mul_overflow(count, sizes_[axis], &count)) return kInvalidDimValue;
    }
    return count;
  }
  bool IsScalar() const { return rank_ == 0; }
  size_t GetDimNum() const { return rank_; }
  int64_t GetDim(size_t axis) const { return axis < kMaxDimNum ? (*this)[axis] : kInvalidDimValue; }

  // A size may be written past the rank, before SetDimNum. Only one that was never written is missing.
  const int64_t &operator[](size_t axis) const {
    if (axis >= kMaxDimNum) esgen::shape_functions::FailOnAxis(axis);
    if (input_ != 0 && axis >= rank_ && sizes_[axis] == 0)
      sizes_[axis] = esgen::shape_functions::ReadPastRank(input_, axis);
    return sizes_[axis];
  }
  int64_t &operator[](size_t axis) {
    is_written_ = true;
    return const_cast<int64_t &>(static_cast<const Shape &>(*this)[axis]);
  }

  void SetScalar() { SetDimNum(0); }
  void SetDimNum(size_t rank) {
    if (rank > kMaxDimNum) esgen::shape_functions::FailOnAxis(rank - 1);
    rank_ = rank;
    is_written_ = true;
  }
  // As in CANN, this raises the rank only to `axis`, which leaves the new size outside the shape.
  void SetDim(size_t axis, int64_t size) {
    if (axis >= kMaxDimNum) return;
    sizes_[axis] = size;
    SetDimNum(rank_ > axis ? rank_ : axis);
  }
  Shape &AppendDim(int64_t size) {
    if (rank_ < kMaxDimNum) sizes_[rank_++] = size;
    is_written_ = true;
    return *this;
  }

  size_t rank_ = 0;
  mutable int64_t sizes_[kMaxDimNum] = {};
  size_t input_ = 0;  // The number of the input that this is, or is a copy of. Inputs are numbered from 1.
  bool is_written_ = false;
};

// Inference sees only the original shape, so both are one.
struct StorageShape {
  const Shape &GetOriginShape() const { return shape_; }
  const Shape &GetStorageShape() const { return shape_; }
  const Shape &GetShape() const { return shape_; }
  bool operator==(const StorageShape &other) const { return shape_ == other.shape_; }
  bool operator!=(const StorageShape &other) const { return shape_ != other.shape_; }

  Shape shape_;
};

}  // namespace gert
