// The commonest parts of Ascend C's tiling library, so that msopgen's single file compiles. Tiling never runs, so
// functions are only declared: the linker drops the code that uses them.
#pragma once

#include "gert/unused_contexts.h"

#define BEGIN_TILING_DATA_DEF(name) struct name : optiling::TilingDef {
#define TILING_DATA_FIELD_DEF(Type, field) gert::Declared<Type> get_##field, set_##field;
#define TILING_DATA_FIELD_DEF_ARR(Type, size, field) gert::Declared<Type *> get_##field, set_##field;
#define TILING_DATA_FIELD_DEF_STRUCT(Type, field) Type field;
#define END_TILING_DATA_DEF \
  }                         \
  ;
#define REGISTER_TILING_DATA_CLASS(op_type, name)

namespace optiling {

struct TilingDef {
  gert::Declared<size_t> SaveToBuffer, SetDataPtr, GetDataSize;
};

struct TCubeTiling : TilingDef {
  gert::Declared<int32_t> get_usedCoreNum, get_M, get_N, get_Ka, get_Kb, get_singleCoreM, get_singleCoreN,
      get_singleCoreK, get_baseM, get_baseN, get_baseK, get_stepM, get_stepN, get_stepKa, get_stepKb, get_depthA1,
      get_depthB1, get_dbL0A, get_dbL0B, get_dbL0C;
  gert::Declared<void> set_usedCoreNum, set_M, set_N, set_Ka, set_Kb, set_singleCoreM, set_singleCoreN, set_singleCoreK,
      set_baseM, set_baseN, set_baseK, set_stepM, set_stepN, set_stepKa, set_stepKb, set_depthA1, set_depthB1,
      set_dbL0A, set_dbL0B, set_dbL0C;
};

struct SoftMaxTiling : TilingDef {};
struct TopkTiling : TilingDef {};
struct UnPadTiling : TilingDef {};

}  // namespace optiling

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT };
enum class SocVersion { ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND910_93, ASCEND910_95, ASCEND950 };

struct PlatformAscendC {
  explicit PlatformAscendC(fe::PlatFormInfos *platform);
  gert::Declared<uint32_t> GetCoreNum, GetCoreNumAic, GetCoreNumAiv, GetCoreNumVector, GetLibApiWorkSpaceSize,
      CalcTschBlockDim, GetCoreMemSize;
  gert::Declared<SocVersion> GetSocVersion;
};

struct PlatformAscendCManager {
  static PlatformAscendC *GetInstance(const char *soc = nullptr);
};

}  // namespace platform_ascendc

namespace AscendC {}

namespace matmul_tiling {

enum class TPosition { GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM, TSCM };
enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR };
enum class MatrixTraverse { NOSET, FIRSTM, FIRSTN };
enum class DataType { DT_FLOAT, DT_FLOAT16, DT_BF16, DT_BFLOAT16, DT_INT4, DT_INT8, DT_INT16, DT_INT32, DT_UINT8 };

struct MatmulApiTiling {
  MatmulApiTiling();
  explicit MatmulApiTiling(const platform_ascendc::PlatformAscendC &platform);
  gert::Declared<int32_t> SetAType, SetBType, SetCType, SetBiasType, SetBias, EnableBias, SetDim, SetShape, SetOrgShape,
      SetSingleShape, SetFixSplit, SetTraverse, SetBufferSpace, GetBaseM, GetBaseN, GetBaseK, GetTiling;
};
using MultiCoreMatmulTiling = MatmulApiTiling;
using BatchMatmulTiling = MatmulApiTiling;

}  // namespace matmul_tiling
