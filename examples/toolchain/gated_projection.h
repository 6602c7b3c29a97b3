#pragma once

#include "graph/operator_reg.h"

namespace ge {

/// Projects x by weight, then multiplies one half of each row by the activation of the other half.
/// x is [..., K], weight is [K, 2N], bias is [2N], y is [..., N], and row_max is the largest value of each row of y.
REG_OP(GatedProjection)
    .INPUT(x, "T")
    .INPUT(weight, "T")
    .OPTIONAL_INPUT(bias, TensorType({DT_FLOAT}))
    .OUTPUT(y, "T")
    .OUTPUT(row_max, TensorType({DT_FLOAT}))
    .ATTR(alpha, Float, 1.0)
    .ATTR(activation, String, "silu")
    .DATATYPE(T, TensorType({DT_FLOAT16, DT_BF16}))
    .OP_END_FACTORY_REG(GatedProjection)

}  // namespace ge
