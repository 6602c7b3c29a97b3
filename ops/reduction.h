// Operators that combine or rank values along axes. Negative axes count from the end.
#pragma once

#include "signatures.h"

namespace ge {

/** @brief The sum over `axes`, which stay with size 1 if `keep_dims`. */
ESGEN_REDUCTION_OP(ReduceSum, TensorType::NumberType())

/**
 * @brief The mean over `axes`, which stay with size 1 if `keep_dims`. Empty `axes` mean none if
 * `noop_with_empty_axes`, else all.
 */
REG_OP(ReduceMean)
    .INPUT(x, TensorType::NumberType())
    .INPUT(axes, TensorType::IndexNumberType())
    .OUTPUT(y, TensorType::NumberType())
    .ATTR(keep_dims, Bool, false)
    .ATTR(noop_with_empty_axes, Bool, true)
    .OP_END_FACTORY_REG(ReduceMean)

/** @brief ReduceMean, with the axes as an attribute. No axes means all of them. */
REG_OP(ReduceMeanD)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .REQUIRED_ATTR(axes, ListInt)
    .ATTR(keep_dims, Bool, false)
    .ATTR(noop_with_empty_axes, Bool, false)
    .OP_END_FACTORY_REG(ReduceMeanD)

/** @brief The largest value over `axes`, which stay with size 1 if `keep_dims`. */
ESGEN_REDUCTION_OP(ReduceMax, TensorType::NumberType())

/** @brief ReduceMax, with the axes as an attribute. No axes means all of them. */
ESGEN_REDUCTION_D_OP(ReduceMaxD, TensorType({DT_FLOAT, DT_UINT8, DT_INT8, DT_FLOAT16, DT_INT32, DT_BF16}))

/** @brief The smallest value over `axes`, which stay with size 1 if `keep_dims`. */
ESGEN_REDUCTION_OP(ReduceMin, TensorType::NumberType())

/** @brief ReduceMin, with the axes as an attribute. No axes means all of them. */
ESGEN_REDUCTION_D_OP(ReduceMinD, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_UINT8, DT_INT32, DT_BF16}))

/** @brief The product over `axes`, which stay with size 1 if `keep_dims`. */
ESGEN_REDUCTION_OP(ReduceProd, TensorType::NumberType())

/** @brief True where all values over `axes` are. The axes stay with size 1 if `keep_dims`. */
ESGEN_REDUCTION_OP(ReduceAll, TensorType({DT_BOOL}))

/** @brief True where any value over `axes` is. The axes stay with size 1 if `keep_dims`. */
ESGEN_REDUCTION_OP(ReduceAny, TensorType({DT_BOOL}))

/** @brief The index of the first largest value along `dimension`. */
REG_OP(ArgMaxV2)
    .INPUT(x, TensorType::NumberType())
    .INPUT(dimension, TensorType::IndexNumberType())
    .OUTPUT(y, TensorType::IndexNumberType())
    .ATTR(dtype, Type, DT_INT64)
    .OP_END_FACTORY_REG(ArgMaxV2)

/** @brief ArgMaxV2, with the axis as an attribute. The result is int32. */
REG_OP(ArgMaxD)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OUTPUT(y, TensorType({DT_INT32}))
    .REQUIRED_ATTR(dimension, Int)
    .ATTR(dtype, Type, DT_INT64)
    .OP_END_FACTORY_REG(ArgMaxD)

/** @brief The index of the first smallest value along `dimension`. */
REG_OP(ArgMin)
    .INPUT(x, TensorType::NumberType())
    .INPUT(dimension, TensorType::IndexNumberType())
    .OUTPUT(y, TensorType::IndexNumberType())
    .ATTR(dtype, Type, DT_INT64)
    .OP_END_FACTORY_REG(ArgMin)

/** @brief ArgMin, with the axis as an attribute. The result is int32. */
REG_OP(ArgMinD)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OUTPUT(y, TensorType({DT_INT32}))
    .REQUIRED_ATTR(dimension, Int)
    .ATTR(dtype, Type, DT_INT64)
    .OP_END_FACTORY_REG(ArgMinD)

/**
 * @brief Running sums along `axis`, from its end if `reverse`. With `exclusive` an element is not part of its own
 * sum.
 */
REG_OP(Cumsum)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8,
                          DT_UINT16, DT_UINT32, DT_UINT64, DT_COMPLEX64, DT_COMPLEX128}))
    .INPUT(axis, TensorType::IndexNumberType())
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8,
                           DT_UINT16, DT_UINT32, DT_UINT64, DT_COMPLEX64, DT_COMPLEX128}))
    .ATTR(exclusive, Bool, false)
    .ATTR(reverse, Bool, false)
    .OP_END_FACTORY_REG(Cumsum)

/**
 * @brief The running product along `axis`. `exclusive` leaves out the element itself, and `reverse` starts at the end.
 */
REG_OP(Cumprod)
    .INPUT(x, TensorType::NumberType())
    .INPUT(axis, TensorType::IndexNumberType())
    .OUTPUT(y, TensorType::NumberType())
    .ATTR(exclusive, Bool, false)
    .ATTR(reverse, Bool, false)
    .OP_END_FACTORY_REG(Cumprod)

/**
 * @brief The `k` largest values along `dim` (the smallest unless `largest`) and their indices, in order if `sorted`.
 */
REG_OP(TopKV2)
    .INPUT(x, TensorType::RealNumberType())
    .INPUT(k, TensorType({DT_INT32}))
    .OUTPUT(values, TensorType::RealNumberType())
    .OUTPUT(indices, TensorType({DT_INT32}))
    .ATTR(sorted, Bool, true)
    .ATTR(dim, Int, -1)
    .ATTR(largest, Bool, true)
    .OP_END_FACTORY_REG(TopKV2)

/** @brief ReduceSum with `axes` as an attribute. Without any, it reduces all. */
ESGEN_REDUCTION_D_OP(ReduceSumD, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))

/** @brief ReduceProd with `axes` as an attribute. Without any, it reduces all. */
ESGEN_REDUCTION_D_OP(ReduceProdD, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT8}))

/** @brief ReduceMean of `x` cast to `dtype`. */
REG_OP(ReduceMeanWithCast)
    .INPUT(x, "T1")
    .INPUT(axes, "T2")
    .OUTPUT(y, "T3")
    .ATTR(keep_dims, Bool, false)
    .ATTR(noop_with_empty_axes, Bool, true)
    .ATTR(dtype, Type, DT_UNDEFINED)
    .DATATYPE(T1, TensorType::NumberType())
    .DATATYPE(T2, TensorType::IndexNumberType())
    .DATATYPE(T3, TensorType::NumberType())
    .OP_END_FACTORY_REG(ReduceMeanWithCast)

/** @brief The logarithm of the sum over `axes`. */
ESGEN_REDUCTION_OP(ReduceLogSum, TensorType::NumberType())

/** @brief log(sum(exp(x))) over `axes`, without overflow. */
REG_OP(ReduceLogSumExp)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(axes, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(keep_dims, Bool, false)
    .OP_END_FACTORY_REG(ReduceLogSumExp)

/** @brief The sum of squares over `axis`, or over all axes if it is empty. */
REG_OP(SquareSumV1)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .REQUIRED_ATTR(axis, ListInt)
    .ATTR(keep_dims, Bool, false)
    .OP_END_FACTORY_REG(SquareSumV1)

/** @brief Half the sum of all squares. */
ESGEN_UNARY_OP(L2Loss, TensorType({FloatingDataType, DT_BF16}))

/** @brief The `p`-norm over `axes`, or over all if there are none. It is at least `epsilon`. */
REG_OP(LpNormV2)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .ATTR(p, Float, 2.0)
    .ATTR(axes, ListInt, {})
    .ATTR(keepdim, Bool, false)
    .ATTR(epsilon, Float, 1e-12f)
    .OP_END_FACTORY_REG(LpNormV2)

/** @brief The index of the first largest value along `dimension`, and that value. */
REG_OP(ArgMaxWithValue)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT32, DT_INT64}))
    .OUTPUT(indice, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(values, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT32, DT_INT64}))
    .REQUIRED_ATTR(dimension, Int)
    .ATTR(keep_dims, Bool, false)
    .OP_END_FACTORY_REG(ArgMaxWithValue)

/** @brief The index of the first smallest value along `dimension`, and that value. */
REG_OP(ArgMinWithValue)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT32, DT_INT64}))
    .OUTPUT(indice, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(values, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT32, DT_INT64}))
    .REQUIRED_ATTR(dimension, Int)
    .ATTR(keep_dims, Bool, false)
    .OP_END_FACTORY_REG(ArgMinWithValue)

/** @brief The `k` largest or smallest values along `dim`, and their indices. */
REG_OP(TopK)
    .INPUT(x, TensorType::RealNumberType())
    .INPUT(k, TensorType({DT_INT32}))
    .OUTPUT(values, TensorType::RealNumberType())
    .OUTPUT(indices, TensorType({DT_INT32}))
    .ATTR(sorted, Bool, true)
    .ATTR(largest, Bool, true)
    .ATTR(dim, Int, -1)
    .OP_END_FACTORY_REG(TopK)

/** @brief The values along `axis` in order, and their indices. */
REG_OP(Sort)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8}))
    .OUTPUT(y1, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8}))
    .OUTPUT(y2, TensorType({DT_INT32}))
    .ATTR(axis, Int, -1)
    .ATTR(descending, Bool, false)
    .ATTR(stable, Bool, false)
    .OP_END_FACTORY_REG(Sort)

/** @brief The standard deviation over `dim`, around the given `mean`. With `invert`, 1 / sqrt(variance + epsilon). */
REG_OP(ReduceStdWithMean)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(mean, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .ATTR(dim, ListInt, {})
    .ATTR(unbiased, Bool, true)
    .ATTR(keepdim, Bool, false)
    .ATTR(invert, Bool, false)
    .ATTR(epsilon, Float, 0.001)
    .ATTR(correction, Int, 1)
    .OP_END_FACTORY_REG(ReduceStdWithMean)

/** @brief The standard deviation and the mean along `dim`, or along all axes if it is empty. Since CANN 9. */
REG_OP(ReduceStdV2)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(std, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(mean, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .ATTR(dim, ListInt, {})
    .ATTR(correction, Int, 1)
    .ATTR(keepdim, Bool, false)
    .ATTR(is_mean_out, Bool, true)
    .OP_END_FACTORY_REG(ReduceStdV2)

}  // namespace ge
