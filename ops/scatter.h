// Writing into chosen places of a tensor. The operators whose output is named `var` update it in place.
#pragma once

#include "signatures.h"

namespace ge {

/**
 * @brief `data` with `updates` written along `axis` at `indices`, like torch.scatter. `reduction` is "none", "add"
 * or "mul".
 */
REG_OP(ScatterElements)
    .INPUT(data, TensorType::NumberType())
    .INPUT(indices, TensorType::IndexNumberType())
    .INPUT(updates, TensorType::NumberType())
    .OUTPUT(y, TensorType::NumberType())
    .ATTR(axis, Int, 0)
    .ATTR(reduction, String, "none")
    .OP_END_FACTORY_REG(ScatterElements)

/** @brief var[indices] = updates. */
ESGEN_SCATTER_OP(ScatterUpdate, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT8, DT_INT32, DT_INT64, DT_UINT8}))

/** @brief var[indices] += updates, once for each time that an index occurs. */
ESGEN_SCATTER_OP(ScatterAdd, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT8}))

/** @brief var[indices] -= updates, once for each time that an index occurs. */
ESGEN_SCATTER_OP(ScatterSub, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT8}))

/** @brief var[indices] *= updates, once for each time that an index occurs. */
ESGEN_SCATTER_OP(ScatterMul, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT8}))

/** @brief Raises var[indices] to `updates` where those are larger. */
ESGEN_SCATTER_OP(ScatterMax, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT8}))

/** @brief Lowers var[indices] to `updates` where those are smaller. */
ESGEN_SCATTER_OP(ScatterMin, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT8}))

/** @brief ScatterAdd with coordinates along the last axis of `indices`. */
ESGEN_SCATTER_OP(ScatterNdAdd, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64,
                                           DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64, DT_BOOL, DT_COMPLEX64,
                                           DT_COMPLEX128}))

/** @brief ScatterSub with coordinates along the last axis of `indices`. */
ESGEN_SCATTER_OP(ScatterNdSub, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT8}))

/** @brief ScatterMax with coordinates along the last axis of `indices`. */
ESGEN_SCATTER_OP(ScatterNdMax, TensorType::BasicType())

/** @brief ScatterMin with coordinates along the last axis of `indices`. */
ESGEN_SCATTER_OP(ScatterNdMin, TensorType::BasicType())

/** @brief Zeros of `shape`, with `x` added at the coordinates in `indices`. */
REG_OP(ScatterNd)
    .INPUT(indices, TensorType::IndexNumberType())
    .INPUT(x, TensorType::BasicType())
    .INPUT(shape, TensorType::IndexNumberType())
    .OUTPUT(y, TensorType::BasicType())
    .OP_END_FACTORY_REG(ScatterNd)

/** @brief A copy of `x` with `updates` at the coordinates in `indices`. */
REG_OP(TensorScatterUpdate)
    .INPUT(x, TensorType({BasicType(), DT_BOOL, DT_STRING}))
    .INPUT(indices, TensorType::IndexNumberType())
    .INPUT(updates, TensorType({BasicType(), DT_BOOL, DT_STRING}))
    .OUTPUT(y, TensorType({BasicType(), DT_BOOL, DT_STRING}))
    .OP_END_FACTORY_REG(TensorScatterUpdate)

/** @brief A copy of `x` with `updates` added at the coordinates in `indices`. */
REG_OP(TensorScatterAdd)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT8}))
    .INPUT(indices, TensorType::IndexNumberType())
    .INPUT(updates, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT8}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT8}))
    .OP_END_FACTORY_REG(TensorScatterAdd)

/** @brief TensorScatterAdd that may reuse the memory of `x`. */
REG_OP(ScatterNonAliasingAdd)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32}))
    .INPUT(indices, TensorType::IndexNumberType())
    .INPUT(updates, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32}))
    .OP_END_FACTORY_REG(ScatterNonAliasingAdd)

/** @brief `x` with the rows `indices` replaced by `v`. */
REG_OP(InplaceUpdate)
    .INPUT(x, TensorType::BasicType())
    .INPUT(indices, TensorType({DT_INT32}))
    .INPUT(v, TensorType::BasicType())
    .OUTPUT(y, TensorType::BasicType())
    .OP_END_FACTORY_REG(InplaceUpdate)

/** @brief `x` with `v` added to the rows `indices`. */
REG_OP(InplaceAdd)
    .INPUT(x, TensorType::BasicType())
    .INPUT(indices, TensorType({DT_INT32}))
    .INPUT(v, TensorType::BasicType())
    .OUTPUT(y, TensorType::BasicType())
    .OP_END_FACTORY_REG(InplaceAdd)

/** @brief `x` with `v` subtracted from the rows `indices`. */
REG_OP(InplaceSub)
    .INPUT(x, TensorType::BasicType())
    .INPUT(indices, TensorType({DT_INT32}))
    .INPUT(v, TensorType::BasicType())
    .OUTPUT(y, TensorType::BasicType())
    .OP_END_FACTORY_REG(InplaceSub)

/** @brief Adds `updates` * `alpha` to the entries `indices` along `axis`. */
REG_OP(InplaceIndexAdd)
    .INPUT(var, TensorType({DT_FLOAT16, DT_BF16, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8, DT_BOOL,
                            DT_FLOAT}))
    .INPUT(indices, TensorType({DT_INT32, DT_INT64}))
    .INPUT(updates, TensorType({DT_FLOAT16, DT_BF16, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8,
                                DT_BOOL, DT_FLOAT}))
    .OPTIONAL_INPUT(alpha, TensorType({DT_FLOAT16, DT_BF16, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8,
                                       DT_BOOL, DT_FLOAT}))
    .OUTPUT(var, TensorType({DT_FLOAT16, DT_BF16, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8, DT_BOOL,
                             DT_FLOAT}))
    .REQUIRED_ATTR(axis, Int)
    .OP_END_FACTORY_REG(InplaceIndexAdd)

/** @brief A tensor of `output_shape` with `values` at the coordinates `indices`, and `default_value` elsewhere. */
REG_OP(SparseToDense)
    .INPUT(indices, TensorType({DT_INT32, DT_INT64}))
    .INPUT(output_shape, TensorType({DT_INT32, DT_INT64}))
    .INPUT(values, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8,
                               DT_UINT16, DT_BOOL}))
    .INPUT(default_value, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8,
                                      DT_UINT16, DT_BOOL}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8, DT_UINT16,
                           DT_BOOL}))
    .ATTR(validate_indices, Bool, true)
    .OP_END_FACTORY_REG(SparseToDense)

/** @brief `var` with `updates` at `indices` along `dimension`, an axis that those two lack. */
REG_OP(ArgMaxGrad)
    .INPUT(var, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32}))
    .INPUT(indices, TensorType({DT_INT32}))
    .INPUT(updates, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32}))
    .REQUIRED_ATTR(dimension, Int)
    .OP_END_FACTORY_REG(ArgMaxGrad)

/** @brief Replaces the slices of `var` that the rows of `indices` point to. It also fills a paged cache, by slot. */
ESGEN_SCATTER_OP(ScatterNdUpdate, TensorType({BasicType(), DT_BOOL}))

}  // namespace ge
