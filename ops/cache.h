// Updates in place, as for the keys and values that a language model has seen.
#pragma once

#include "graph/operator_reg.h"

namespace ge {

/**
 * @brief Writes each updates[i] into var[i], starting at indices[i] along `axis`.
 *
 * Where `indices` has two columns, they are the entry of `var` and the start.
 */
REG_OP(Scatter)
    .INPUT(var, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32, DT_INT8, DT_UINT8, DT_BF16}))
    .INPUT(indices, TensorType::IndexNumberType())
    .INPUT(updates, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32, DT_INT8, DT_UINT8, DT_BF16}))
    .OUTPUT(var, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32, DT_INT8, DT_UINT8, DT_BF16}))
    .REQUIRED_ATTR(reduce, String)
    .ATTR(axis, Int, 0)
    .OP_END_FACTORY_REG(Scatter)

/**
 * @brief Writes each updates[i] into the tensor var[i], starting at indice[i] along `axis` of `updates`.
 *
 * A second column of `indice` says how much to write. A tensor whose `mask` is 0 stays as it is.
 */
REG_OP(ScatterList)
    .DYNAMIC_INPUT(var, "T")
    .INPUT(indice, TensorType::IndexNumberType())
    .INPUT(updates, "T")
    .OPTIONAL_INPUT(mask, TensorType({DT_UINT8}))
    .DYNAMIC_OUTPUT(var, "T")
    .ATTR(reduce, String, "update")
    .ATTR(axis, Int, -2)
    .DATATYPE(T, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64}))
    .OP_END_FACTORY_REG(ScatterList)

/** @brief Scatter of round(updates / quant_scales + quant_zero_points). With `reciprocal_scale` the scales multiply. */
REG_OP(QuantUpdateScatter)
    .INPUT(var, TensorType({DT_INT8}))
    .INPUT(indices, TensorType::IndexNumberType())
    .INPUT(updates, TensorType({DT_BF16, DT_FLOAT16}))
    .INPUT(quant_scales, TensorType({DT_BF16, DT_FLOAT}))
    .OPTIONAL_INPUT(quant_zero_points, TensorType({DT_BF16, DT_INT32}))
    .OUTPUT(var, TensorType({DT_INT8}))
    .REQUIRED_ATTR(reduce, String)
    .ATTR(axis, Int, 0)
    .ATTR(quant_axis, Int, 1)
    .ATTR(reciprocal_scale, Bool, false)
    .OP_END_FACTORY_REG(QuantUpdateScatter)

/** @brief Scatter of the results of DynamicQuant: the integers into `var`, and their scales into `var_scale`. */
REG_OP(DynamicQuantUpdateScatter)
    .INPUT(var, TensorType({DT_INT8}))
    .INPUT(var_scale, TensorType({DT_FLOAT}))
    .INPUT(indices, TensorType::IndexNumberType())
    .INPUT(updates, TensorType({DT_BF16, DT_FLOAT16}))
    .OPTIONAL_INPUT(smooth_scales, TensorType({DT_BF16, DT_FLOAT16}))
    .OUTPUT(var, TensorType({DT_INT8}))
    .OUTPUT(var_scale, TensorType({DT_FLOAT}))
    .REQUIRED_ATTR(reduce, String)
    .ATTR(axis, Int, 0)
    .OP_END_FACTORY_REG(DynamicQuantUpdateScatter)

/**
 * @brief Splits `x` into query, key and value, applies RotaryMul to the first two, and caches the last two as int8.
 *
 * An int32 `x` is first scaled as by DequantBias. `indices` holds the start in each sequence or, where `cache_mode` is
 * "page", the slot of each token.
 */
REG_OP(DequantRopeQuantKvcache)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_INT32}))
    .INPUT(cos, TensorType({DT_FLOAT16, DT_BF16}))
    .INPUT(sin, TensorType({DT_FLOAT16, DT_BF16}))
    .INPUT(k_cache, TensorType({DT_INT8}))
    .INPUT(v_cache, TensorType({DT_INT8}))
    .INPUT(indices, TensorType({DT_INT32, DT_INT64}))
    .INPUT(scale_k, TensorType({DT_FLOAT}))
    .INPUT(scale_v, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(offset_k, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(offset_v, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(weight_scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(activation_scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(bias, TensorType({DT_FLOAT, DT_BF16, DT_FLOAT16, DT_INT32}))
    .OUTPUT(q, TensorType({DT_FLOAT16, DT_BF16}))
    .OUTPUT(k, TensorType({DT_FLOAT16, DT_BF16}))
    .OUTPUT(v, TensorType({DT_FLOAT16, DT_BF16}))
    .OUTPUT(k_cache, TensorType({DT_INT8}))
    .OUTPUT(v_cache, TensorType({DT_INT8}))
    .REQUIRED_ATTR(size_splits, ListInt)
    .ATTR(quant_mode, String, "static")
    .ATTR(layout, String, "BSND")
    .ATTR(kv_output, Bool, false)
    .ATTR(cache_mode, String, "contiguous")
    .OP_END_FACTORY_REG(DequantRopeQuantKvcache)

}  // namespace ge
