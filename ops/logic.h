// Comparisons, Boolean algebra and selection. Operands broadcast as in NumPy unless noted.
#pragma once

#include "signatures.h"

namespace ge {

/** @brief x1 == x2, with broadcasting. */
ESGEN_COMPARISON_OP(Equal, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64,
                                       DT_UINT8, DT_BOOL, DT_COMPLEX64, DT_COMPLEX128, DT_QINT8, DT_QINT32, DT_QUINT8,
                                       DT_STRING}))

/** @brief x1 != x2, with broadcasting. */
ESGEN_COMPARISON_OP(NotEqual, TensorType::RealNumberType())

/** @brief x1 < x2, with broadcasting. */
ESGEN_COMPARISON_OP(Less, TensorType::RealNumberType())

/** @brief x1 <= x2, with broadcasting. */
ESGEN_COMPARISON_OP(LessEqual, TensorType::RealNumberType())

/** @brief x1 > x2, with broadcasting. */
ESGEN_COMPARISON_OP(Greater, TensorType::RealNumberType())

/** @brief x1 >= x2, with broadcasting. */
ESGEN_COMPARISON_OP(GreaterEqual, TensorType::RealNumberType())

/** @brief True where `x` is NaN. */
REG_OP(IsNan)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_BOOL}))
    .OP_END_FACTORY_REG(IsNan)

/** @brief True where `x` is neither infinite nor NaN. */
REG_OP(IsFinite)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8,
                          DT_UINT16, DT_UINT32, DT_UINT64, DT_BOOL}))
    .OUTPUT(y, TensorType({DT_BOOL}))
    .OP_END_FACTORY_REG(IsFinite)

/** @brief x1 and x2, with broadcasting. */
ESGEN_BINARY_OP(LogicalAnd, TensorType({DT_BOOL}))

/** @brief x1 or x2, with broadcasting. */
ESGEN_BINARY_OP(LogicalOr, TensorType({DT_BOOL}))

/** @brief not x. */
ESGEN_UNARY_OP(LogicalNot, TensorType({DT_BOOL}))

/**
 * @brief `x1` where `condition` is true, else `x2`.
 *
 * `x1` and `x2` have one shape. `condition` has it too, or is a scalar, or a vector that picks along the first axis.
 */
REG_OP(Select)
    .INPUT(condition, TensorType({DT_BOOL}))
    .INPUT(x1, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8,
                           DT_UINT16, DT_UINT32, DT_UINT64, DT_BOOL, DT_COMPLEX32, DT_COMPLEX64, DT_COMPLEX128,
                           DT_QINT8, DT_QINT16, DT_QINT32, DT_QUINT8, DT_QUINT16, DT_STRING}))
    .INPUT(x2, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8,
                           DT_UINT16, DT_UINT32, DT_UINT64, DT_BOOL, DT_COMPLEX32, DT_COMPLEX64, DT_COMPLEX128,
                           DT_QINT8, DT_QINT16, DT_QINT32, DT_QUINT8, DT_QUINT16, DT_STRING}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8,
                           DT_UINT16, DT_UINT32, DT_UINT64, DT_BOOL, DT_COMPLEX32, DT_COMPLEX64, DT_COMPLEX128,
                           DT_QINT8, DT_QINT16, DT_QINT32, DT_QUINT8, DT_QUINT16, DT_STRING}))
    .OP_END_FACTORY_REG(Select)

/** @brief The second input where `condition` is true, else the third, with broadcasting. */
REG_OP(SelectV2)
    .INPUT(condition, TensorType({DT_BOOL}))
    .INPUT(then, TensorType::BasicType())
    .INPUT(else, TensorType::BasicType())
    .OUTPUT(result, TensorType::BasicType())
    .OP_END_FACTORY_REG(SelectV2)

/** @brief `value` where `mask` is true, else `x`, with broadcasting. */
REG_OP(MaskedFill)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT8, DT_INT32, DT_INT64, DT_BOOL}))
    .INPUT(mask, TensorType({DT_BOOL}))
    .INPUT(value, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT8, DT_INT32, DT_INT64, DT_BOOL}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT8, DT_INT32, DT_INT64, DT_BOOL}))
    .OP_END_FACTORY_REG(MaskedFill)

/** @brief Whether each element is an infinity. */
REG_OP(IsInf)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_BOOL}))
    .OP_END_FACTORY_REG(IsInf)

/** @brief The bits that both operands have. */
ESGEN_BINARY_OP(BitwiseAnd, TensorType::IntegerDataType())

/** @brief The bits that either operand has. */
ESGEN_BINARY_OP(BitwiseOr, TensorType::IntegerDataType())

/** @brief The bits that only one operand has. */
ESGEN_BINARY_OP(BitwiseXor, TensorType::IntegerDataType())

/** @brief Flips each bit. */
ESGEN_UNARY_OP(Invert, TensorType::IntegerDataType())

/** @brief Shifts `x` left by `y` bits, a count that is clamped to the width of the type. */
REG_OP(LeftShift)
    .INPUT(x, TensorType({DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64}))
    .INPUT(y, TensorType({DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64}))
    .OUTPUT(z, TensorType({DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64}))
    .OP_END_FACTORY_REG(LeftShift)

/** @brief Shifts `x` right by `y` bits, keeping its sign. The count is clamped to the width of the type. */
REG_OP(RightShift)
    .INPUT(x, TensorType({DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64}))
    .INPUT(y, TensorType({DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64}))
    .OUTPUT(z, TensorType({DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64}))
    .OP_END_FACTORY_REG(RightShift)

}  // namespace ge
