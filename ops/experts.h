// Matrix products with other weights for each range of rows.
#pragma once

#include "graph/operator_reg.h"

namespace ge {

/**
 * @brief A matrix product for each group: of each tensor of `x`, or of the stretches of rows that `group_list` gives.
 *
 * `group_list` holds running totals, or counts where `group_list_type` is 1. `split_item` 2 or 3 joins the results.
 * Scales are as in QuantBatchMatmulV3 and WeightQuantBatchMatmulV2. `act_type` adds ReLU (1), GELU (2), fast GELU (4)
 * or SiLU (5). An empty tensor stands for an input that is left out.
 */
REG_OP(GroupedMatmul)
    .DYNAMIC_INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_INT8, DT_FLOAT}))
    .DYNAMIC_INPUT(weight, TensorType({DT_FLOAT16, DT_BF16, DT_INT8, DT_FLOAT, DT_INT4}))
    .DYNAMIC_INPUT(bias, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32}))
    .DYNAMIC_INPUT(scale, TensorType({DT_UINT64, DT_BF16, DT_FLOAT}))
    .DYNAMIC_INPUT(offset, TensorType({DT_FLOAT}))
    .DYNAMIC_INPUT(antiquant_scale, TensorType({DT_FLOAT16, DT_BF16}))
    .DYNAMIC_INPUT(antiquant_offset, TensorType({DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(group_list, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(per_token_scale, TensorType({DT_FLOAT}))
    .DYNAMIC_OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_INT8, DT_FLOAT, DT_INT32}))
    .ATTR(split_item, Int, 0)
    .ATTR(dtype, Int, 0)
    .ATTR(transpose_weight, Bool, false)
    .ATTR(transpose_x, Bool, false)
    .ATTR(group_type, Int, -1)
    .ATTR(group_list_type, Int, 0)
    .ATTR(act_type, Int, 0)
    .OP_END_FACTORY_REG(GroupedMatmul)

/** @brief An int8 GroupedMatmul whose rows, times `logit`, are added up at `row_index`, on top of `shared_input`. */
REG_OP(GroupedMatmulFinalizeRouting)
    .INPUT(x, TensorType({DT_INT8}))
    .INPUT(w, TensorType({DT_INT8}))
    .OPTIONAL_INPUT(scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(bias, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(pertoken_scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(group_list, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(shared_input, TensorType({DT_BF16}))
    .OPTIONAL_INPUT(logit, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(row_index, TensorType({DT_INT64}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .ATTR(dtype, Int, 0)
    .ATTR(shared_input_weight, Float, 1.0)
    .ATTR(shared_input_offset, Int, 0)
    .ATTR(transpose_x, Bool, false)
    .ATTR(transpose_w, Bool, false)
    .ATTR(output_bs, Int, 0)
    .ATTR(group_list_type, Int, 1)
    .OP_END_FACTORY_REG(GroupedMatmulFinalizeRouting)

/**
 * @brief The sum of the rows of each group. `group_idx` holds running totals, or counts where `group_idx_type` is 1.
 */
REG_OP(GroupedBiasAddGrad)
    .INPUT(grad_y, "T")
    .OPTIONAL_INPUT(group_idx, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(grad_bias, "T")
    .ATTR(group_idx_type, Int, 0)
    .DATATYPE(T, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OP_END_FACTORY_REG(GroupedBiasAddGrad)

/**
 * @brief activation(x @ weight1 + bias1) @ weight2 + bias2, with other weights for the rows of each expert.
 *
 * `expert_tokens` holds counts, or running totals with `tokens_index_flag`. "geglu", "swiglu" and "reglu" activate the
 * second half of the columns and multiply it by the first.
 */
REG_OP(FFN)
    .INPUT(x, TensorType({DT_INT8, DT_FLOAT16, DT_BF16}))
    .INPUT(weight1, TensorType({DT_INT8, DT_FLOAT16, DT_BF16, DT_INT4}))
    .INPUT(weight2, TensorType({DT_INT8, DT_FLOAT16, DT_BF16, DT_INT4}))
    .OPTIONAL_INPUT(expert_tokens, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(bias1, TensorType({DT_INT32, DT_FLOAT16, DT_FLOAT}))
    .OPTIONAL_INPUT(bias2, TensorType({DT_INT32, DT_FLOAT16, DT_FLOAT}))
    .OPTIONAL_INPUT(scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(offset, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(deq_scale1, TensorType({DT_UINT64, DT_BF16, DT_INT64, DT_FLOAT}))
    .OPTIONAL_INPUT(deq_scale2, TensorType({DT_UINT64, DT_BF16, DT_INT64, DT_FLOAT}))
    .OPTIONAL_INPUT(antiquant_scale1, TensorType({DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(antiquant_scale2, TensorType({DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(antiquant_offset1, TensorType({DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(antiquant_offset2, TensorType({DT_FLOAT16, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16}))
    .REQUIRED_ATTR(activation, String)
    .ATTR(inner_precise, Int, 0)
    .ATTR(output_dtype, Int, -1)
    .ATTR(tokens_index_flag, Bool, false)
    .OP_END_FACTORY_REG(FFN)

/**
 * @brief Adds scale * x @ weightA^T @ weightB^T to columns of `y`, with the weights that `indices` picks for each row.
 */
REG_OP(AddLora)
    .INPUT(y, TensorType({DT_FLOAT16}))
    .INPUT(x, TensorType({DT_FLOAT16}))
    .INPUT(weightB, TensorType({DT_FLOAT16}))
    .INPUT(indices, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(weightA, TensorType({DT_FLOAT16}))
    .OUTPUT(y_out, TensorType({DT_FLOAT16}))
    .ATTR(layer_idx, Int, 0)
    .ATTR(scale, Float, 1e-3)
    .ATTR(y_offset, Int, 0)
    .ATTR(y_slice_size, Int, -1)
    .OP_END_FACTORY_REG(AddLora)

}  // namespace ge
