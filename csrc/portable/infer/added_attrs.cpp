#include "infer/added_attrs.h"

#include <map>

namespace esgen::infer {

// The names and defaults are those of the prototypes in ops-math, ops-nn, ops-cv and ops-transformer.
std::vector<AddedAttr> AddedByLaterReleases(std::string_view op_type) {
  static const RuleValue no_scales[] = {Real(0), Real(0)}, zero[] = {Int(0)};
  static const RuleValue first[] = {Bool(true), Bool(false), Bool(false)}, all[] = {Bool(true), Bool(true), Bool(true)};
  static const auto &table = *new std::map<std::string_view, std::vector<AddedAttr>>([] {
    const AddedAttr scales{"scales", List(no_scales, 2)}, rint{"round_mode", Text("rint")};
    const AddedAttr to_int8{"dst_type", Int(ge::DT_INT8)}, no_limit{"dst_type_max", Real(0)};
    const AddedAttr keeps{"noop_with_empty_axes", Bool(true)}, reduces{"noop_with_empty_axes", Bool(false)};
    const AddedAttr indices{"indice_dtype", Type(ge::DT_INT32)}, counts{"out_idx", Type(ge::DT_INT64)};
    const AddedAttr batch{"include_batch_in_index", Bool(false)}, nhwc{"data_format", Text("NHWC")};
    const AddedAttr groups{"group_list_type", Int(0)}, untuned{"tuning_config", List(zero, 1)};
    return std::map<std::string_view, std::vector<AddedAttr>>{
        {"AdaptiveMaxPool2d", {{"indices_dtype", Int(ge::DT_INT32)}}},
        {"AddLayerNormQuant", {{"div_mode", Bool(true)}}},
        {"AddRmsNormQuant", {to_int8}},
        {"ApplyRotaryPosEmb", {{"rotary_mode", Text("half")}}},
        {"ArgMaxWithValue", {indices}},
        {"ArgMinWithValue", {indices}},
        {"AvgPoolV2Grad", {{"divisor_override", Int(0)}}},
        {"BatchNormGrad", {{"output_mask", List(first, 3)}}},
        {"Bitcast", {{"keep_dim", Bool(false)}}},
        {"DynamicQuantV2", {{"is_symmetrical", Bool(false)}, {"quant_mode", Text("pertoken")}, no_limit}},
        {"FlatQuant", {{"dst_dtype", Int(ge::DT_INT4)}, no_limit, groups}},
        {"FusedInferAttentionScore", {{"query_quant_mode", Int(0)}, {"pse_type", Int(0)}, {"out_dtype", Int(0)}}},
        {"GeluQuant", {to_int8, rint}},
        {"GroupedMatmul", {untuned}},
        {"GroupedMatmulFinalizeRouting", {untuned}},
        {"HistogramV2", {{"y_dtype", Type(ge::DT_INT32)}}},
        {"LayerNormGradV3", {{"output_mask", List(all, 3)}}},
        {"MatmulAllReduce", {{"group_size", Int(0)}, {"y_dtype", Int(ge::DT_UNDEFINED)}, {"comm_quant_mode", Int(0)}}},
        {"MaxPoolGradWithArgmax", {batch, nhwc}},
        {"MaxPoolWithArgmax", {batch, nhwc, {"nan_prop", Bool(false)}}},
        {"QuantBatchMatmulV3", {{"group_size", Int(0)}}},
        {"QuantUpdateScatter", {rint}},
        {"ReduceLogSumExp", {reduces}},
        {"ReduceMax", {keeps}},
        {"ReduceMin", {keeps}},
        {"ReduceProd", {keeps}},
        {"ReduceSum", {keeps}},
        {"ResizeBilinearV2", {scales}},
        {"ResizeBilinearV2Grad", {scales}},
        {"ResizeNearestNeighborV2", {scales}},
        {"ResizeNearestNeighborV2Grad", {scales}},
        {"ScatterElementsV2", {{"include_self", Bool(true)}}},
        {"Sort", {{"y2_dtype", Type(ge::DT_INT32)}}},
        {"SquareSumV1", {reduces}},
        {"SwiGluQuant", {to_int8, groups}},
        {"TopKV2", {{"indices_dtype", Int(ge::DT_INT32)}}},
        {"TransQuantParamV2", {{"round_mode", Int(0)}}},
        {"UniqueConsecutive", {counts}},
        {"UniqueWithCountsAndSorting", {counts}},
    };
  }());
  const auto found = table.find(op_type);
  return found != table.end() ? found->second : std::vector<AddedAttr>();
}

}  // namespace esgen::infer
