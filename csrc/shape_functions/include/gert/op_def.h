// Ascend C's OpDef. ESGen reads the prototype from the text, so this keeps only the functions and value dependencies.
#pragma once

#include <list>

#include "gert/registry.h"
#include "graph/operator.h"

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class DependScope { ALL, TILING };
enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };
enum class FormatCheckOption { DEFAULT, STRICT };
enum class HcclServerType { AICPU, AICORE, CCU };
enum class CommentSection { CATEGORY, BRIEF, CONSTRAINTS, RESTRICTIONS, SEE, THIRDPARTYFWKCOMPAT };
enum class ScalarType { UINT64, INT64, UINT32, INT32, UINT16, INT16, UINT8, INT8, FLOAT32, FLOAT16 };

struct ScalarVar {
  ScalarVar(ScalarType, double) {}
};

struct OpParamDef {
  OpParamDef &ParamType(Option option) {
    is_port_ = option != IGNORE && option != VIRTUAL;  // A graph has no such inputs.
    return *this;
  }
  OpParamDef &ValueDepend(Option, DependScope scope = DependScope::ALL) {
    value_is_needed_ = scope == DependScope::ALL;
    return *this;
  }

  ESGEN_IGNORED_LIST(DataType, ge::DataType)
  ESGEN_IGNORED_LIST(DataTypeList, ge::DataType)
  ESGEN_IGNORED_LIST(DataTypeForBinQuery, ge::DataType)
  ESGEN_IGNORED_LIST(Format, ge::Format)
  ESGEN_IGNORED_LIST(FormatList, ge::Format)
  ESGEN_IGNORED_LIST(FormatForBinQuery, ge::Format)
  ESGEN_IGNORED_LIST(UnknownShapeFormat, ge::Format)
  ESGEN_IGNORED_LIST(InitValue, ScalarVar)
  OpParamDef &InitValue(ScalarVar) { return *this; }
  ESGEN_IGNORED(InitValue)
  ESGEN_IGNORED(AutoContiguous)
  ESGEN_IGNORED(IgnoreContiguous)
  ESGEN_IGNORED(Scalar)
  ESGEN_IGNORED(ScalarList)
  ESGEN_IGNORED(To)
  ESGEN_IGNORED(Follow)
  ESGEN_IGNORED(OutputShapeDependOnCompute)
  ESGEN_IGNORED(Version)
  ESGEN_IGNORED(Comment)

  std::string name_;
  bool is_port_ = true, value_is_needed_ = false;
};

struct OpAttrDef {
  ESGEN_IGNORED(AttrType)
  ESGEN_IGNORED(Bool)
  ESGEN_IGNORED(Float)
  ESGEN_IGNORED(Int)
  ESGEN_IGNORED(String)
  ESGEN_IGNORED(Version)
  ESGEN_IGNORED(Comment)
  OpAttrDef &ListBool(const std::vector<bool> & = {}) { return *this; }
  OpAttrDef &ListFloat(const std::vector<float> & = {}) { return *this; }
  OpAttrDef &ListInt(const std::vector<int64_t> & = {}) { return *this; }
  OpAttrDef &ListListInt(const std::vector<std::vector<int64_t>> & = {}) { return *this; }
};

struct OpAICoreConfig {
  OpAICoreConfig(const char * /*soc*/ = nullptr) {}
  OpParamDef &Input(const char *) { return unused_; }
  OpParamDef &Output(const char *) { return unused_; }
  ESGEN_IGNORED(DynamicCompileStaticFlag)
  ESGEN_IGNORED(DynamicFormatFlag)
  ESGEN_IGNORED(DynamicRankSupportFlag)
  ESGEN_IGNORED(DynamicShapeSupportFlag)
  ESGEN_IGNORED(NeedCheckSupportFlag)
  ESGEN_IGNORED(PrecisionReduceFlag)
  ESGEN_IGNORED(ExtendCfgInfo)

  OpParamDef unused_;
};

struct OpAICoreDef {
  ESGEN_IGNORED(AddConfig)
  ESGEN_IGNORED(SetTiling)
  ESGEN_IGNORED(SetCheckSupport)
  ESGEN_IGNORED(SetOpSelectFormat)
  ESGEN_IGNORED(SetOpSupportInfo)
  ESGEN_IGNORED(SetOpSpecInfo)
  ESGEN_IGNORED(SetParamGeneralize)
  ESGEN_IGNORED(LaunchWithZeroEleOutputTensors)
};

struct OpMC2Def {
  OpMC2Def &HcclGroup(std::initializer_list<const char *>) { return *this; }
  ESGEN_IGNORED(HcclGroup)
  ESGEN_IGNORED(HcclServerType)
};

class OpDef {
 public:
  explicit OpDef(const char * /*type*/) {}

  OpParamDef &Input(const char *name);
  OpParamDef &Output(const char *) { return output_; }
  OpAttrDef &Attr(const char *) { return attr_; }
  OpAICoreDef &AICore() { return ai_core_; }
  OpMC2Def &MC2() { return mc2_; }
  OpDef &SetInferShape(gert::OpImplRegisterV2::InferShapeKernelFunc function) {
    infer_shape_ = function;
    return *this;
  }
  OpDef &SetInferDataType(gert::OpImplRegisterV2::InferDataTypeKernelFunc function) {
    infer_type_ = function;
    return *this;
  }
  ESGEN_IGNORED(SetInferShapeRange)
  ESGEN_IGNORED(FormatMatchMode)
  ESGEN_IGNORED(EnableFallBack)
  ESGEN_IGNORED(Comment)

  gert::OpImplRegisterV2 RegisterAs(const char *type, const char *file) const;

 private:
  std::list<OpParamDef> inputs_;  // A constructor may keep a reference to one while it adds more.
  OpParamDef output_;
  OpAttrDef attr_;
  OpAICoreDef ai_core_;
  OpMC2Def mc2_;
  gert::OpImplRegisterV2::InferShapeKernelFunc infer_shape_ = nullptr;
  gert::OpImplRegisterV2::InferDataTypeKernelFunc infer_type_ = nullptr;
};

}  // namespace ops

#define OP_ADD(op_type, ...) \
  static gert::OpImplRegisterV2 ESGEN_REGISTRATION(op_type) = op_type(#op_type).RegisterAs(#op_type, ESGEN_SHAPE_FILE)
