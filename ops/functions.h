// Roots, powers, logarithms and the trigonometric functions, element by element.
#pragma once

#include "signatures.h"

namespace ge {

/** @brief The square root of `x`. */
ESGEN_UNARY_OP(Sqrt, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))

/** @brief 1 / sqrt(x). */
ESGEN_UNARY_OP(Rsqrt, TensorType::UnaryDataType())

/** @brief base raised to (scale * x + shift). A `base` of -1 stands for e. */
REG_OP(Exp)
    .INPUT(x, TensorType::UnaryDataType())
    .OUTPUT(y, TensorType::UnaryDataType())
    .ATTR(base, Float, -1.0)
    .ATTR(scale, Float, 1.0)
    .ATTR(shift, Float, 0.0)
    .OP_END_FACTORY_REG(Exp)

/** @brief The logarithm of (scale * x + shift) to `base`. A `base` of -1 stands for e. */
REG_OP(Log)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8,
                          DT_BOOL, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType::UnaryDataType())
    .ATTR(base, Float, -1.0)
    .ATTR(scale, Float, 1.0)
    .ATTR(shift, Float, 0.0)
    .OP_END_FACTORY_REG(Log)

/** @brief The sine of `x`, in radians. */
ESGEN_UNARY_OP(Sin, TensorType::UnaryDataType())

/** @brief The cosine of `x`, in radians. */
ESGEN_UNARY_OP(Cos, TensorType::UnaryDataType())

/** @brief erf(x): 2 / sqrt(pi) times the integral of exp(-t^2) from 0 to x. */
ESGEN_UNARY_OP(Erf, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))

/** @brief 1 - erf(x). */
ESGEN_UNARY_OP(Erfc, TensorType({FloatingDataType, DT_BF16}))

/** @brief The tangent. */
ESGEN_UNARY_OP(Tan, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64, DT_COMPLEX64,
                                DT_COMPLEX128}))

/** @brief The inverse of the sine. */
ESGEN_UNARY_OP(Asin, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64, DT_COMPLEX64,
                                 DT_COMPLEX128}))

/** @brief The inverse of the cosine. */
ESGEN_UNARY_OP(Acos, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64, DT_COMPLEX64,
                                 DT_COMPLEX128}))

/** @brief The inverse of the tangent. */
ESGEN_UNARY_OP(Atan, TensorType::UnaryDataType())

/** @brief The angle of the point (x2, x1), from -pi to pi. */
ESGEN_BINARY_OP(Atan2, TensorType({FloatingDataType, DT_BF16}))

/** @brief The hyperbolic sine. */
ESGEN_UNARY_OP(Sinh, TensorType::UnaryDataType())

/** @brief The hyperbolic cosine. */
ESGEN_UNARY_OP(Cosh, TensorType::UnaryDataType())

/** @brief The inverse of the hyperbolic sine. */
ESGEN_UNARY_OP(Asinh, TensorType::UnaryDataType())

/** @brief The inverse of the hyperbolic cosine. */
ESGEN_UNARY_OP(Acosh, TensorType::UnaryDataType())

/** @brief The inverse of the hyperbolic tangent. */
ESGEN_UNARY_OP(Atanh, TensorType::UnaryDataType())

/** @brief exp(x) - 1, exact also near zero. */
ESGEN_UNARY_OP(Expm1, TensorType::UnaryDataType())

/** @brief log(1 + x), exact also near zero. */
ESGEN_UNARY_OP(Log1p, TensorType::UnaryDataType())

/** @brief The inverse of the error function. */
REG_OP(Erfinv)
    .INPUT(input_x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OUTPUT(output_y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OP_END_FACTORY_REG(Erfinv)

/** @brief (`scale` * x + `shift`) to the power `power`. */
REG_OP(Power)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .ATTR(power, Float, 1.0)
    .ATTR(scale, Float, 1.0)
    .ATTR(shift, Float, 0.0)
    .OP_END_FACTORY_REG(Power)

}  // namespace ge
