// Activation functions.
#pragma once

#include "signatures.h"

namespace ge {

/** @brief max(x, 0). */
ESGEN_UNARY_OP(Relu, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64,
                                 DT_UINT8, DT_UINT16, DT_QINT8}))

/** @brief `x` limited to [0, 6]. */
ESGEN_UNARY_OP(Relu6, TensorType::RealNumberType())

/** @brief `x` where it is positive, else negative_slope * x. */
REG_OP(LeakyRelu)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .ATTR(negative_slope, Float, 0.0)
    .OP_END_FACTORY_REG(LeakyRelu)

/** @brief `x` where it is positive, else weight * x. `weight` broadcasts, or has one value per channel. */
REG_OP(PRelu)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .INPUT(weight, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OP_END_FACTORY_REG(PRelu)

/** @brief scale * x where `x` is positive, else scale * alpha * (exp(input_scale * x) - 1). */
REG_OP(Elu)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .ATTR(alpha, Float, 1.0)
    .ATTR(scale, Float, 1.0)
    .ATTR(input_scale, Float, 1.0)
    .OP_END_FACTORY_REG(Elu)

/** @brief 1 / (1 + exp(-x)). */
ESGEN_UNARY_OP(Sigmoid, TensorType::UnaryDataType())

/** @brief alpha * input_x + beta, limited to [0, 1]. */
REG_OP(HardSigmoid)
    .INPUT(input_x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT32}))
    .OUTPUT(output_y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .ATTR(alpha, Float, 0.16666666)
    .ATTR(beta, Float, 0.5)
    .OP_END_FACTORY_REG(HardSigmoid)

/** @brief x * Relu6(x + 3) / 6. */
ESGEN_UNARY_OP(HardSwish, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))

/** @brief x * Sigmoid(scale * x), which is SiLU when `scale` is 1. */
REG_OP(Swish)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .ATTR(scale, Float, 1.0)
    .OP_END_FACTORY_REG(Swish)

/** @brief GELU in its tanh form: x / 2 * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3))). */
ESGEN_UNARY_OP(Gelu, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))

/** @brief x * P(X <= x) for a standard normal X, or Gelu if `approximate` is "tanh". Since CANN 9. */
REG_OP(GeluV2)
    .INPUT(x, "T")
    .OUTPUT(y, "T")
    .DATATYPE(T, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .ATTR(approximate, String, "none")
    .OP_END_FACTORY_REG(GeluV2)

/** @brief The hyperbolic tangent of `x`. */
ESGEN_UNARY_OP(Tanh, TensorType::UnaryDataType())

/** @brief log(1 + exp(x)). */
ESGEN_UNARY_OP(Softplus, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))

/** @brief exp(x) divided by its sum over `axes`. With `half_to_float`, a float16 input gives float32. */
REG_OP(SoftmaxV2)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .ATTR(axes, ListInt, {-1})
    .ATTR(half_to_float, Bool, false)
    .OP_END_FACTORY_REG(SoftmaxV2)

/** @brief The logarithm of the softmax of `logits` over `axes`. */
REG_OP(LogSoftmaxV2)
    .INPUT(logits, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(logsoftmax, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .ATTR(axes, ListInt, {-1})
    .OP_END_FACTORY_REG(LogSoftmaxV2)

/** @brief Elu with the two constants that keep the mean at 0 and the variance at 1. */
ESGEN_UNARY_OP(Selu, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT32}))

/** @brief `alpha3` * x where x is positive, otherwise `alpha1` * (exp(x / `alpha2`) - 1). */
REG_OP(Celu)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(alpha1, Float, 1.0)
    .ATTR(alpha2, Float, 1.0)
    .ATTR(alpha3, Float, 1.0)
    .OP_END_FACTORY_REG(Celu)

/** @brief x * sigmoid(1.702 * x). */
ESGEN_UNARY_OP(FastGelu, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))

/** @brief x * tanh(softplus(x)). */
ESGEN_UNARY_OP(Mish, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))

/** @brief log(sigmoid(x)). */
ESGEN_UNARY_OP(LogSigmoid, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))

/** @brief x / (1 + |x|). */
ESGEN_UNARY_OP(Softsign, TensorType({FloatingDataType, DT_BF16}))

/** @brief log(1 + exp(`beta` * x)) / `beta`, or x itself where `beta` * x exceeds `threshold`. */
REG_OP(SoftplusV2)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .ATTR(beta, Float, 1.0)
    .ATTR(threshold, Float, 20.0)
    .OP_END_FACTORY_REG(SoftplusV2)

/** @brief 0 where |x| is at most `lambd`. Elsewhere x moves toward zero by `bias`. */
REG_OP(Shrink)
    .INPUT(input_x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(output_y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(lambd, Float, 0.5)
    .ATTR(bias, Float, 0.0)
    .OP_END_FACTORY_REG(Shrink)

/** @brief 0 where |x| is at most `lambd`, otherwise x. */
REG_OP(HardShrink)
    .INPUT(input_x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OUTPUT(output_y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .ATTR(lambd, Float, 0.5)
    .OP_END_FACTORY_REG(HardShrink)

/** @brief 0 where |x| is at most `lambd`. Elsewhere x moves toward zero by `lambd`. */
REG_OP(SoftShrink)
    .INPUT(input_x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OUTPUT(output_y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .ATTR(lambd, Float, 0.5)
    .OP_END_FACTORY_REG(SoftShrink)

/** @brief 1 where x exceeds `threshold`, otherwise 0. */
REG_OP(Threshold)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .ATTR(threshold, Float, 0.0)
    .OP_END_FACTORY_REG(Threshold)

/** @brief x where it exceeds `threshold`, otherwise `value` or 0. */
REG_OP(ThresholdV2)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_INT8, DT_INT32, DT_INT64, DT_UINT8, DT_FLOAT}))
    .INPUT(threshold, TensorType({DT_FLOAT16, DT_BF16, DT_INT8, DT_INT32, DT_INT64, DT_UINT8, DT_FLOAT}))
    .OPTIONAL_INPUT(value, TensorType({DT_FLOAT16, DT_BF16, DT_INT8, DT_INT32, DT_INT64, DT_UINT8, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_INT8, DT_INT32, DT_INT64, DT_UINT8, DT_FLOAT}))
    .OP_END_FACTORY_REG(ThresholdV2)

/** @brief 1 at the first largest value along `axis`, and 0 elsewhere. */
REG_OP(HardMax)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(axis, Int, -1)
    .OP_END_FACTORY_REG(HardMax)

}  // namespace ge
