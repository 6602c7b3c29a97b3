// The contexts of functions that ESGen never calls. They are only declared: the linker drops the code that uses them.
#pragma once

#include <vector>

#include "gert/context.h"

namespace fe {
inline namespace portable {
class PlatFormInfos;
}
}  // namespace fe

namespace gert {

template <typename T>
class Range {
 public:
  Range();
  Range(T *min, T *max);
  explicit Range(T *both);
  const T *GetMin() const;
  const T *GetMax() const;
  T *GetMin();
  T *GetMax();
  void SetMin(T *min);
  void SetMax(T *max);
};
using TensorRange = Range<Tensor>;

class InferShapeRangeContext : public ExtendedKernelContext {
 public:
  const Range<Shape> *GetInputShapeRange(size_t index) const;
  const Range<Shape> *GetRequiredInputShapeRange(size_t port) const;
  const Range<Shape> *GetOptionalInputShapeRange(size_t port) const;
  const Range<Shape> *GetDynamicInputShapeRange(size_t port, size_t nth) const;
  const TensorRange *GetInputTensorRange(size_t index) const;
  const TensorRange *GetRequiredInputTensorRange(size_t port) const;
  const TensorRange *GetOptionalInputTensorRange(size_t port) const;
  const TensorRange *GetDynamicInputTensorRange(size_t port, size_t nth) const;
  Range<Shape> *GetOutputShapeRange(size_t index);
};

class TilingData {
 public:
  void *GetData();
  size_t GetCapacity() const;
  size_t GetDataSize() const;
  void SetDataSize(size_t size);
  template <typename... Arguments>
  ge::graphStatus Append(const Arguments &...);
};

class TilingContext : public ContextWithTensors {
 public:
  const StorageShape *GetInputShape(size_t index) const;
  const StorageShape *GetRequiredInputShape(size_t port) const;
  const StorageShape *GetOptionalInputShape(size_t port) const;
  const StorageShape *GetDynamicInputShape(size_t port, size_t nth) const;
  const StorageShape *GetOutputShape(size_t index) const;

  template <typename T = void>
  const T *GetCompileInfo() const {
    return static_cast<const T *>(Storage());
  }
  template <typename T>
  T *GetTilingData() {
    return static_cast<T *>(Storage());
  }
  TilingData *GetRawTilingData();
  fe::PlatFormInfos *GetPlatformInfo() const;
  size_t *GetWorkspaceSizes(size_t count);
  size_t GetWorkspaceNum() const;
  int32_t GetDeterministic() const;
  uint64_t GetTilingKey() const;
  uint32_t GetBlockDim() const;
  ge::graphStatus SetTilingKey(uint64_t key);
  ge::graphStatus SetBlockDim(uint32_t count);
  ge::graphStatus SetSimdNumBlocks(uint32_t count);
  ge::graphStatus SetAicpuBlockDim(uint32_t count);
  ge::graphStatus SetScheduleMode(uint32_t mode);
  ge::graphStatus SetNeedAtomic(bool needed);
  ge::graphStatus SetLocalMemorySize(uint32_t bytes);
  ge::graphStatus SetDynUBufSize(uint32_t bytes);

 private:
  void *Storage() const;
};

class TilingParseContext : public ExtendedKernelContext {
 public:
  template <typename T>
  T *GetCompiledInfo() {
    return static_cast<T *>(Storage());
  }
  const char *GetCompiledJson() const;
  fe::PlatFormInfos *GetPlatformInfo() const;

 private:
  void *Storage() const;
};

enum TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

}  // namespace gert
