// Rotary position embeddings, which turn pairs of features by an angle that depends on the position.
#pragma once

#include "graph/operator_reg.h"

namespace ge {

/** @brief x * r1 + concat(-b, a) * r2, where a and b are the halves of the last axis of `x`. */
REG_OP(RotaryMul)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(r1, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(r2, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OP_END_FACTORY_REG(RotaryMul)

/** @brief The gradients of RotaryMul. Those of `r1` and `r2` are computed only with `need_backward`. */
REG_OP(RotaryMulGrad)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(r1, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(r2, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(dy, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(dx, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(dr1, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(dr2, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(need_backward, Bool, true)
    .OP_END_FACTORY_REG(RotaryMulGrad)

/** @brief RotaryMul where `mode` is 0. Where it is 1, each feature pairs with its neighbour instead. */
REG_OP(RotaryPositionEmbedding)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(cos, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(sin, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(mode, Int, 0)
    .OP_END_FACTORY_REG(RotaryPositionEmbedding)

/** @brief The gradients of RotaryPositionEmbedding. Those of `cos` and `sin` need `x`. */
REG_OP(RotaryPositionEmbeddingGrad)
    .INPUT(dy, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(cos, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(sin, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OPTIONAL_INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(dx, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(dcos, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(dsin, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(mode, Int, 0)
    .OP_END_FACTORY_REG(RotaryPositionEmbeddingGrad)

/** @brief RotaryMul of both `query` and `key`, in place. */
REG_OP(ApplyRotaryPosEmb)
    .INPUT(query, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(key, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(cos, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(sin, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(query,TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(key,TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(layout, Int, 1)
    .OP_END_FACTORY_REG(ApplyRotaryPosEmb)

/**
 * @brief Turns the leading features of each head by the angles of `positions`.
 *
 * A row of the cache holds a position's cosines, then its sines. With three rows of positions, `mropeSection` says how
 * many angles each one gives. `isNeoxStyle` pairs the halves, and otherwise neighbours pair.
 */
REG_OP(RopeWithSinCosCache)
    .INPUT(positions, TensorType({DT_INT32, DT_INT64}))
    .INPUT(queryIn, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .INPUT(keyIn, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .INPUT(cosSinCache, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OUTPUT(queryOut, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OUTPUT(keyOut, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .REQUIRED_ATTR(numQHeads, Int)
    .REQUIRED_ATTR(numKHeads, Int)
    .REQUIRED_ATTR(headSize, Int)
    .ATTR(mropeSection, ListInt, {0,0,0})
    .ATTR(qStride, Int, 0)
    .ATTR(kStride, Int, 0)
    .ATTR(isNeoxStyle, Bool, true)
    .OP_END_FACTORY_REG(RopeWithSinCosCache)

}  // namespace ge
