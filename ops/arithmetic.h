// Element-wise arithmetic. Operands broadcast as in NumPy.
#pragma once

#include "signatures.h"

namespace ge {

/** @brief x1 + x2, with broadcasting. */
ESGEN_BINARY_OP(Add, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64,
                                 DT_UINT8, DT_BOOL, DT_COMPLEX32, DT_COMPLEX64, DT_COMPLEX128, DT_STRING}))

/** @brief x1 + x2, under the name that TensorFlow 2 uses. */
ESGEN_BINARY_OP(AddV2, TensorType({DT_FLOAT, DT_INT32, DT_INT64, DT_FLOAT16, DT_INT16, DT_INT8, DT_UINT8, DT_DOUBLE,
                                   DT_COMPLEX64, DT_BF16, DT_COMPLEX128}))

/** @brief The sum of the `N` tensors in `x`. */
REG_OP(AddN)
    .DYNAMIC_INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64,
                                  DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64, DT_COMPLEX32, DT_COMPLEX64, DT_COMPLEX128,
                                  DT_QINT8, DT_QINT32, DT_QUINT8, DT_VARIANT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8,
                           DT_UINT16, DT_UINT32, DT_UINT64, DT_COMPLEX32, DT_COMPLEX64, DT_COMPLEX128, DT_QINT8,
                           DT_QINT32, DT_QUINT8, DT_VARIANT}))
    .REQUIRED_ATTR(N, Int)
    .OP_END_FACTORY_REG(AddN)

/** @brief x + value, in the type of `x`. */
REG_OP(Adds)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT16, DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT16, DT_INT32}))
    .REQUIRED_ATTR(value, Float)
    .OP_END_FACTORY_REG(Adds)

/** @brief x1 - x2, with broadcasting. */
ESGEN_BINARY_OP(Sub, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64,
                                 DT_UINT8, DT_UINT16, DT_BOOL, DT_COMPLEX32, DT_COMPLEX64, DT_COMPLEX128}))

/** @brief x1 * x2, with broadcasting. */
REG_OP(Mul)
    .INPUT(x1, "T1")
    .INPUT(x2, "T2")
    .OUTPUT(y, "T3")
    .DATATYPE(T1, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8,
                              DT_UINT16, DT_BOOL, DT_COMPLEX32, DT_COMPLEX64, DT_COMPLEX128}))
    .DATATYPE(T2, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8,
                              DT_UINT16, DT_BOOL, DT_COMPLEX32, DT_COMPLEX64, DT_COMPLEX128}))
    .DATATYPE(T3, Promote({"T1", "T2"}))
    .OP_END_FACTORY_REG(Mul)

/** @brief x * value, in the type of `x`. */
REG_OP(Muls)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT16, DT_INT32, DT_INT64, DT_COMPLEX32, DT_COMPLEX64}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT16, DT_INT32, DT_INT64, DT_COMPLEX32, DT_COMPLEX64}))
    .REQUIRED_ATTR(value, Float)
    .OP_END_FACTORY_REG(Muls)

/** @brief x1 / x2, with broadcasting. For integers it is rounded down. */
ESGEN_BINARY_OP(Div, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64,
                                 DT_UINT8, DT_UINT16, DT_COMPLEX32, DT_COMPLEX64, DT_COMPLEX128}))

/** @brief x1 / x2, with broadcasting. For integers it is rounded toward zero. */
REG_OP(RealDiv)
    .INPUT(x1, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8,
                           DT_UINT16, DT_BOOL, DT_COMPLEX64, DT_COMPLEX128}))
    .INPUT(x2, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8,
                           DT_UINT16, DT_BOOL, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8,
                           DT_UINT16, DT_COMPLEX64, DT_COMPLEX128}))
    .OP_END_FACTORY_REG(RealDiv)

/** @brief x1 / x2 rounded down, like Python's `//`, with broadcasting. */
ESGEN_BINARY_OP(FloorDiv, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64,
                                      DT_UINT8, DT_UINT16}))

/** @brief x1 / x2 rounded toward zero, like C's integer `/`, with broadcasting. */
ESGEN_BINARY_OP(TruncateDiv, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32,
                                         DT_INT64, DT_UINT8, DT_UINT16, DT_COMPLEX64, DT_COMPLEX128}))

/** @brief The remainder of FloorDiv. It has the sign of `x2`, like Python's `%`. */
ESGEN_BINARY_OP(FloorMod, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64}))

/** @brief The remainder of TruncateDiv. It has the sign of `x1`, like C's `%` and `fmod`. */
ESGEN_BINARY_OP(Mod, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT32, DT_INT64, DT_UINT8}))

/** @brief x1 raised to x2, with broadcasting. */
REG_OP(Pow)
    .INPUT(x1, "T1")
    .INPUT(x2, "T2")
    .OUTPUT(y, "T3")
    .DATATYPE(T1, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8,
                              DT_COMPLEX64, DT_COMPLEX128}))
    .DATATYPE(T2, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8,
                              DT_COMPLEX64, DT_COMPLEX128}))
    .DATATYPE(T3, Promote({"T1", "T2"}))
    .OP_END_FACTORY_REG(Pow)

/** @brief The larger of x1 and x2, with broadcasting. */
ESGEN_BINARY_OP(Maximum, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT32, DT_INT64}))

/** @brief The smaller of x1 and x2, with broadcasting. */
ESGEN_BINARY_OP(Minimum, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT32, DT_INT64}))

/** @brief (x1 - x2) squared, with broadcasting. */
ESGEN_BINARY_OP(SquaredDifference, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64,
                                               DT_COMPLEX64, DT_COMPLEX128}))

/** @brief `x` limited to [clip_value_min, clip_value_max], with broadcasting. */
REG_OP(ClipByValue)
    .INPUT(x, TensorType::NumberType())
    .INPUT(clip_value_min, TensorType::NumberType())
    .INPUT(clip_value_max, TensorType::NumberType())
    .OUTPUT(y, TensorType::NumberType())
    .OP_END_FACTORY_REG(ClipByValue)

/** @brief The absolute value of `x`. */
ESGEN_UNARY_OP(Abs, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64}))

/** @brief -x. */
ESGEN_UNARY_OP(Neg, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT32, DT_INT64, DT_COMPLEX64,
                                DT_COMPLEX128}))

/** @brief -1, 0 or 1, by the sign of `x`. */
ESGEN_UNARY_OP(Sign, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64, DT_COMPLEX64,
                                 DT_COMPLEX128}))

/** @brief x * x. */
ESGEN_UNARY_OP(Square, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64, DT_COMPLEX64,
                                   DT_COMPLEX128}))

/** @brief 1 / x. */
ESGEN_UNARY_OP(Reciprocal, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))

/** @brief `x` rounded down to a whole number. */
ESGEN_UNARY_OP(Floor, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))

/** @brief `x` rounded up to a whole number. */
ESGEN_UNARY_OP(Ceil, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))

/** @brief `x` rounded to `decimals` places. Ties go to the even neighbour. */
REG_OP(Round)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64, DT_COMPLEX64, DT_COMPLEX128}))
    .ATTR(decimals, Int, 0)
    .OP_END_FACTORY_REG(Round)

/** @brief The sum of `N` tensors of one shape. */
REG_OP(AccumulateNV2)
    .DYNAMIC_INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT8}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT8}))
    .REQUIRED_ATTR(N, Int)
    .OP_END_FACTORY_REG(AccumulateNV2)

/** @brief x1 + x2 * `alpha`. */
REG_OP(Axpy)
    .INPUT(x1, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT32}))
    .INPUT(x2, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT32}))
    .REQUIRED_ATTR(alpha, Float)
    .OP_END_FACTORY_REG(Axpy)

/** @brief x1 + x2 * alpha, in the type that holds all three. */
REG_OP(AxpyV2)
    .INPUT(x1, "T1")
    .INPUT(x2, "T2")
    .INPUT(alpha, "T3")
    .OUTPUT(y, "T4")
    .DATATYPE(T1, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT32}))
    .DATATYPE(T2, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT32}))
    .DATATYPE(T3, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT32}))
    .DATATYPE(T4, Promote({"T1", "T2", "T3"}))
    .OP_END_FACTORY_REG(AxpyV2)

/** @brief x1 - x2 * alpha. `alpha` is 1 unless given. */
REG_OP(Sxpy)
    .INPUT(x1, "T1")
    .INPUT(x2, "T2")
    .OPTIONAL_INPUT(alpha, "T3")
    .OUTPUT(y, "T4")
    .DATATYPE(T1, TensorType({DT_FLOAT, DT_FLOAT16, DT_DOUBLE, DT_UINT8, DT_INT8, DT_UINT16, DT_INT16, DT_INT32,
                              DT_INT64, DT_COMPLEX64, DT_COMPLEX128, DT_BF16, DT_COMPLEX32}))
    .DATATYPE(T2, TensorType({DT_FLOAT, DT_FLOAT16, DT_DOUBLE, DT_UINT8, DT_INT8, DT_UINT16, DT_INT16, DT_INT32,
                              DT_INT64, DT_COMPLEX64, DT_COMPLEX128, DT_BF16, DT_COMPLEX32}))
    .DATATYPE(T3, TensorType({DT_FLOAT, DT_FLOAT16, DT_DOUBLE, DT_UINT8, DT_INT8, DT_UINT16, DT_INT16, DT_INT32,
                              DT_INT64, DT_COMPLEX64, DT_COMPLEX128, DT_BF16, DT_COMPLEX32}))
    .DATATYPE(T4, Promote({"T1", "T2", "T3"}))
    .OP_END_FACTORY_REG(Sxpy)

/** @brief input_data + value * x1 * x2. */
REG_OP(Addcmul)
    .INPUT(input_data, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT32, DT_INT64, DT_UINT8}))
    .INPUT(x1, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT32, DT_INT64, DT_UINT8}))
    .INPUT(x2, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT32, DT_INT64, DT_UINT8}))
    .INPUT(value, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT32, DT_INT64, DT_UINT8}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT32, DT_INT64, DT_UINT8}))
    .OP_END_FACTORY_REG(Addcmul)

/** @brief input_data + value * x1 / x2. */
REG_OP(Addcdiv)
    .INPUT(input_data, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT64}))
    .INPUT(x1, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT64}))
    .INPUT(x2, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT64}))
    .INPUT(value, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT64}))
    .OP_END_FACTORY_REG(Addcdiv)

/** @brief start + weight * (end - start). */
REG_OP(Lerp)
    .INPUT(start, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .INPUT(end, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .INPUT(weight, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OP_END_FACTORY_REG(Lerp)

/** @brief x1 * x2, but 0 wherever x2 is 0. */
ESGEN_BINARY_OP(MulNoNan, TensorType::NumberType())

/** @brief x1 / x2, but 0 wherever x2 is 0. */
ESGEN_BINARY_OP(DivNoNan, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT32, DT_UINT8}))

/** @brief The remainder of TruncateDiv, which has the sign of x1. */
ESGEN_BINARY_OP(TruncateMod, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT32, DT_INT64,
                                         DT_UINT8}))

/** @brief 1 / x. */
REG_OP(Inv)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT32}))
    .OP_END_FACTORY_REG(Inv)

/** @brief Rounds toward zero. */
REG_OP(Trunc)
    .INPUT(input_x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT8}))
    .OUTPUT(output_y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT8}))
    .OP_END_FACTORY_REG(Trunc)

/** @brief Rounds to the nearest integer, and halves to the even one. */
ESGEN_UNARY_OP(Rint, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))

/** @brief min(max(x, clip_value_min), clip_value_max), so the upper bound wins where they cross. */
REG_OP(ClipByValueV2)
    .INPUT(x, TensorType::NumberType())
    .INPUT(clip_value_min, TensorType::NumberType())
    .INPUT(clip_value_max, TensorType::NumberType())
    .OUTPUT(y, TensorType::NumberType())
    .OP_END_FACTORY_REG(ClipByValueV2)

/** @brief Replaces NaN and the two infinities with the given numbers. */
REG_OP(NanToNum)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .REQUIRED_ATTR(nan, Float)
    .REQUIRED_ATTR(posinf, Float)
    .REQUIRED_ATTR(neginf, Float)
    .OP_END_FACTORY_REG(NanToNum)

}  // namespace ge
