// The contexts of functions that ESGen never calls. They are only declared: the linker drops the code that uses them.
#pragma once

#include "gert/context.h"

namespace fe {
inline namespace portable {
class PlatFormInfos;
}
}  // namespace fe

namespace esgen::shape_functions {

template <typename Result>
Result TilingOrShapeRangeCode();  // Never defined.

// Stands for any function with this result, so that one line can declare many.
template <typename Result>
struct Declared {
  template <typename... Arguments>
  Result operator()(const Arguments &...) const {
    return TilingOrShapeRangeCode<Result>();
  }
};

}  // namespace esgen::shape_functions

namespace gert {

using esgen::shape_functions::Declared;

template <typename T>
struct Range {
  explicit Range(T *both = nullptr);
  Range(T *min, T *max);
  Declared<T *> GetMin, GetMax;
  Declared<void> SetMin, SetMax;
};
using TensorRange = Range<Tensor>;

struct InferShapeRangeContext : ExtendedKernelContext {
  Declared<const Range<Shape> *> GetInputShapeRange, GetRequiredInputShapeRange, GetOptionalInputShapeRange,
      GetDynamicInputShapeRange;
  Declared<const TensorRange *> GetInputTensorRange, GetRequiredInputTensorRange, GetOptionalInputTensorRange,
      GetDynamicInputTensorRange;
  Declared<Range<Shape> *> GetOutputShapeRange;
};

struct TilingData {
  Declared<void *> GetData;
  Declared<size_t> GetCapacity, GetDataSize;
  Declared<ge::graphStatus> SetDataSize, Append;
};

struct TilingParseContext : ExtendedKernelContext {
  template <typename T>
  T *GetCompiledInfo() const {
    return static_cast<T *>(Declared<void *>()());
  }
  Declared<const char *> GetCompiledJson;
  Declared<fe::PlatFormInfos *> GetPlatformInfo;
};

struct TilingContext : TilingParseContext {
  template <typename T = void>
  const T *GetCompileInfo() const {
    return GetCompiledInfo<T>();
  }
  template <typename T>
  T *GetTilingData() {
    return GetCompiledInfo<T>();
  }
  Declared<const StorageShape *> GetInputShape, GetRequiredInputShape, GetOptionalInputShape, GetDynamicInputShape,
      GetOutputShape;
  Declared<TilingData *> GetRawTilingData;
  Declared<size_t *> GetWorkspaceSizes;
  Declared<uint64_t> GetWorkspaceNum, GetTilingKey;
  Declared<int32_t> GetDeterministic;
  Declared<uint32_t> GetBlockDim, GetLocalMemorySize;
  Declared<ge::graphStatus> SetTilingKey, SetBlockDim, SetSimdNumBlocks, SetAicpuBlockDim, SetScheduleMode,
      SetNeedAtomic, SetLocalMemorySize, SetDynUBufSize;
};

enum TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

}  // namespace gert
