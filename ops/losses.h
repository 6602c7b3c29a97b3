// Losses. `reduction` is "none", "sum" or "mean".
#pragma once

#include "graph/operator_reg.h"

namespace ge {

/** @brief The squared difference of `predict` and `label`. */
REG_OP(MseLoss)
    .INPUT(predict, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .INPUT(label, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .ATTR(reduction, String, "mean")
    .OP_END_FACTORY_REG(MseLoss)

/** @brief The gradient of MseLoss for `predict`. */
REG_OP(MseLossGrad)
    .INPUT(predict, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .INPUT(label, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .INPUT(dout, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .ATTR(reduction, String, "mean")
    .OP_END_FACTORY_REG(MseLossGrad)

/**
 * @brief Minus the entry of `x` for each `target`, times the weight of that class. A mean divides by `total_weight`.
 */
REG_OP(NLLLoss)
    .INPUT(x, TensorType({DT_BF16, DT_FLOAT}))
    .INPUT(target, TensorType({DT_INT32, DT_INT64}))
    .OPTIONAL_INPUT(weight, TensorType({DT_BF16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_BF16, DT_FLOAT}))
    .OUTPUT(total_weight, TensorType({DT_BF16, DT_FLOAT}))
    .ATTR(reduction, String, "mean")
    .ATTR(ignore_index, Int, -100)
    .OP_END_FACTORY_REG(NLLLoss)

/** @brief NLLLoss of the log-softmax of `scores` along axis 1, which is the second result. */
REG_OP(SoftmaxCrossEntropyLoss)
    .INPUT(scores, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BFLOAT16}))
    .INPUT(labels, TensorType({DT_INT32, DT_INT64}))
    .OPTIONAL_INPUT(weights, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BFLOAT16}))
    .ATTR(ignore_index, Int, 0)
    .ATTR(reduction, String, "mean")
    .OUTPUT(loss, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BFLOAT16}))
    .OUTPUT(log_prop, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BFLOAT16}))
    .OP_END_FACTORY_REG(SoftmaxCrossEntropyLoss)

/** @brief The cross entropy of `labels`, a share per class, with the softmax of `features`; and its gradient. */
REG_OP(SoftmaxCrossEntropyWithLogits)
    .INPUT(features, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(labels, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(loss, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(backprop, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OP_END_FACTORY_REG(SoftmaxCrossEntropyWithLogits)

}  // namespace ge
