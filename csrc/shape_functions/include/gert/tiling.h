// The commonest parts of Ascend C's tiling library, so that msopgen's single file compiles. Tiling never runs, so
// functions are only declared: the linker drops the code that uses them.
#pragma once

#include "gert/unused_contexts.h"
#include "securec.h"

#define ESGEN_DECLARED(Result, function) \
  template <typename... Arguments>       \
  Result function(Arguments &&...) const;

namespace optiling {

class TilingDef {
 public:
  void SaveToBuffer(void *buffer, size_t capacity);
  void SetDataPtr(void *buffer);
  size_t GetDataSize() const;
};

}  // namespace optiling

#define BEGIN_TILING_DATA_DEF(name) struct name : optiling::TilingDef {
#define TILING_DATA_FIELD_DEF(Type, field) \
  void set_##field(Type);                  \
  Type get_##field() const;
#define TILING_DATA_FIELD_DEF_ARR(Type, size, field) \
  void set_##field(const Type *);                    \
  Type *get_##field() const;
#define TILING_DATA_FIELD_DEF_STRUCT(Type, field) Type field;
#define END_TILING_DATA_DEF \
  }                         \
  ;
#define REGISTER_TILING_DATA_CLASS(op_type, name)

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT };
enum class SocVersion { ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND910_93, ASCEND910_95, ASCEND950 };

struct PlatformAscendC {
  explicit PlatformAscendC(fe::PlatFormInfos *platform);
  uint32_t GetCoreNum() const;
  uint32_t GetCoreNumAic() const;
  uint32_t GetCoreNumAiv() const;
  uint32_t GetCoreNumVector() const;
  uint32_t GetLibApiWorkSpaceSize() const;
  uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const;
  void GetCoreMemSize(CoreMemType memory, uint64_t &bytes) const;
  SocVersion GetSocVersion() const;
};

struct PlatformAscendCManager {
  static PlatformAscendC *GetInstance(const char *soc = nullptr);
};

}  // namespace platform_ascendc

namespace optiling {

BEGIN_TILING_DATA_DEF(TCubeTiling)
TILING_DATA_FIELD_DEF(int32_t, usedCoreNum)
TILING_DATA_FIELD_DEF(int32_t, M)
TILING_DATA_FIELD_DEF(int32_t, N)
TILING_DATA_FIELD_DEF(int32_t, Ka)
TILING_DATA_FIELD_DEF(int32_t, Kb)
TILING_DATA_FIELD_DEF(int32_t, singleCoreM)
TILING_DATA_FIELD_DEF(int32_t, singleCoreN)
TILING_DATA_FIELD_DEF(int32_t, singleCoreK)
TILING_DATA_FIELD_DEF(int32_t, baseM)
TILING_DATA_FIELD_DEF(int32_t, baseN)
TILING_DATA_FIELD_DEF(int32_t, baseK)
TILING_DATA_FIELD_DEF(int32_t, stepM)
TILING_DATA_FIELD_DEF(int32_t, stepN)
TILING_DATA_FIELD_DEF(int32_t, stepKa)
TILING_DATA_FIELD_DEF(int32_t, stepKb)
TILING_DATA_FIELD_DEF(int32_t, depthA1)
TILING_DATA_FIELD_DEF(int32_t, depthB1)
END_TILING_DATA_DEF

struct SoftMaxTiling : TilingDef {};

}  // namespace optiling

namespace AscendC {}

namespace matmul_tiling {

enum class TPosition { GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM, TSCM };
enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR };
enum class MatrixTraverse { NOSET, FIRSTM, FIRSTN };
enum class DataType { DT_FLOAT, DT_FLOAT16, DT_BF16, DT_BFLOAT16, DT_INT4, DT_INT8, DT_INT16, DT_INT32, DT_UINT8 };

struct MatmulApiTiling {
  MatmulApiTiling();
  explicit MatmulApiTiling(const platform_ascendc::PlatformAscendC &platform);
  ESGEN_DECLARED(int32_t, SetAType)
  ESGEN_DECLARED(int32_t, SetBType)
  ESGEN_DECLARED(int32_t, SetCType)
  ESGEN_DECLARED(int32_t, SetBiasType)
  ESGEN_DECLARED(int32_t, SetBias)
  ESGEN_DECLARED(int32_t, EnableBias)
  ESGEN_DECLARED(int32_t, SetDim)
  ESGEN_DECLARED(int32_t, SetShape)
  ESGEN_DECLARED(int32_t, SetOrgShape)
  ESGEN_DECLARED(int32_t, SetSingleShape)
  ESGEN_DECLARED(int32_t, SetFixSplit)
  ESGEN_DECLARED(int32_t, SetTraverse)
  ESGEN_DECLARED(int32_t, SetBufferSpace)
  ESGEN_DECLARED(int32_t, GetBaseM)
  ESGEN_DECLARED(int32_t, GetBaseN)
  ESGEN_DECLARED(int32_t, GetBaseK)
  ESGEN_DECLARED(int64_t, GetTiling)
};
using MultiCoreMatmulTiling = MatmulApiTiling;
using BatchMatmulTiling = MatmulApiTiling;

}  // namespace matmul_tiling
