// Gated activations: one half of an axis, times an activation of the other half.
#pragma once

#include "graph/operator_reg.h"

namespace ge {

/** @brief swish(a) * b, where a and b are the halves of `x` along `dim`. */
REG_OP(SwiGlu)
    .INPUT(x, "T")
    .OUTPUT(y, "T")
    .ATTR(dim, Int, -1)
    .DATATYPE(T, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(SwiGlu)

/** @brief The gradient of SwiGlu. */
REG_OP(SwiGluGrad)
    .INPUT(y_grad, "T")
    .INPUT(x, "T")
    .OUTPUT(x_grad, "T")
    .ATTR(dim, Int, -1)
    .DATATYPE(T, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(SwiGluGrad)

/**
 * @brief a * gelu(b), where a and b are the halves of `x` along `dim`; with `activate_left`, gelu(a) * b.
 *
 * `approximate` is 0 for the exact GELU and 1 for the tanh form. The output `gelu` serves the gradient.
 */
REG_OP(GeGluV2)
    .INPUT(x, "T")
    .OUTPUT(y, "T")
    .OUTPUT(gelu, "T")
    .ATTR(dim, Int, -1)
    .ATTR(approximate, Int, 1)
    .ATTR(activate_left, Bool, false)
    .DATATYPE(T, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(GeGluV2)

/** @brief The gradient of GeGluV2. */
REG_OP(GeGluGradV2)
    .INPUT(dy, "T")
    .INPUT(x, "T")
    .INPUT(gelu, "T")
    .OUTPUT(dx, "T")
    .ATTR(dim, Int, -1)
    .ATTR(approximate, Int, 1)
    .ATTR(activate_left, Bool, false)
    .DATATYPE(T, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OP_END_FACTORY_REG(GeGluGradV2)

/** @brief a * sigmoid(b), where a and b are the halves of `x` along `dim`. */
REG_OP(GLU)
    .INPUT(x, TensorType::FloatingDataType())
    .OUTPUT(y, TensorType::FloatingDataType())
    .ATTR(dim, Int, -1)
    .OP_END_FACTORY_REG(GLU)

/** @brief The gradient of GLU. */
REG_OP(GLUGrad)
    .INPUT(y_grad, TensorType::FloatingDataType())
    .INPUT(x, TensorType::FloatingDataType())
    .OUTPUT(x_grad, TensorType::FloatingDataType())
    .ATTR(dim, Int, -1)
    .OP_END_FACTORY_REG(GLUGrad)

}  // namespace ge
