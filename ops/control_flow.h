// Operators that run subgraphs. A subgraph's input i receives element i of the dynamic input.
#pragma once

#include "graph/operator_reg.h"

namespace ge {

/**
 * @brief Runs `then_branch` on `input` when `cond` holds, else `else_branch`.
 *
 * A scalar holds when it is not zero as an int32. Any other tensor holds when it has elements, whatever their values.
 */
REG_OP(If)
    .INPUT(cond, TensorType::ALL())
    .DYNAMIC_INPUT(input, TensorType::ALL())
    .DYNAMIC_OUTPUT(output, TensorType::ALL())
    .GRAPH(then_branch)
    .GRAPH(else_branch)
    .OP_END_FACTORY_REG(If)

/** @brief Runs `branches[branch_index]` on `input`. An index out of range picks the last branch. */
REG_OP(Case)
    .INPUT(branch_index, TensorType({DT_INT32}))
    .DYNAMIC_INPUT(input, TensorType::ALL())
    .DYNAMIC_OUTPUT(output, TensorType::ALL())
    .DYNAMIC_GRAPH(branches)
    .OP_END_FACTORY_REG(Case)

/**
 * @brief Replaces `input` by `body(input)` for as long as `cond(input)` holds, and gives the last values.
 *
 * A scalar holds when it is not zero as an int32. Any other tensor holds when it has elements, whatever their values.
 */
REG_OP(While)
    .DYNAMIC_INPUT(input, TensorType::ALL())
    .DYNAMIC_OUTPUT(output, TensorType::ALL())
    .GRAPH(cond)
    .GRAPH(body)
    .ATTR(parallel_iterations, Int, 10)
    .OP_END_FACTORY_REG(While)

/** @brief Replaces `input` by `body(i, input)` for each i from `start` toward `limit`, in steps of `delta`. */
REG_OP(For)
    .INPUT(start, TensorType({DT_INT32}))
    .INPUT(limit, TensorType({DT_INT32}))
    .INPUT(delta, TensorType({DT_INT32}))
    .DYNAMIC_INPUT(input, TensorType::ALL())
    .DYNAMIC_OUTPUT(output, TensorType::ALL())
    .GRAPH(body)
    .OP_END_FACTORY_REG(For)

/** @brief Runs the subgraph `f` once on `args`. */
REG_OP(PartitionedCall)
    .DYNAMIC_INPUT(args, TensorType::ALL())
    .DYNAMIC_OUTPUT(output, TensorType::ALL())
    .GRAPH(f)
    .ATTR(config, String, "")
    .ATTR(config_proto, String, "")
    .ATTR(executor_type, String, "")
    .OP_END_FACTORY_REG(PartitionedCall)

}  // namespace ge
