#pragma once

#include "graph/operator_reg.h"

namespace ge {

/** @brief x * sigmoid(gate), in one kernel. */
REG_OP(Gate)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(gate, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(Gate)

}  // namespace ge
