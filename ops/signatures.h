// Signatures that many operators share.
#pragma once

#include "graph/operator_reg.h"

#define ESGEN_UNARY_OP(name, types) REG_OP(name) \
    .INPUT(x, types) \
    .OUTPUT(y, types) \
    .OP_END_FACTORY_REG(name)

#define ESGEN_BINARY_OP(name, types) REG_OP(name) \
    .INPUT(x1, types) \
    .INPUT(x2, types) \
    .OUTPUT(y, types) \
    .OP_END_FACTORY_REG(name)

#define ESGEN_COMPARISON_OP(name, types) REG_OP(name) \
    .INPUT(x1, types) \
    .INPUT(x2, types) \
    .OUTPUT(y, TensorType({DT_BOOL})) \
    .OP_END_FACTORY_REG(name)

#define ESGEN_REDUCTION_OP(name, types) REG_OP(name) \
    .INPUT(x, types) \
    .INPUT(axes, TensorType::IndexNumberType()) \
    .OUTPUT(y, types) \
    .ATTR(keep_dims, Bool, false) \
    .OP_END_FACTORY_REG(name)

#define ESGEN_REDUCTION_D_OP(name, types) REG_OP(name) \
    .INPUT(x, types) \
    .OUTPUT(y, types) \
    .REQUIRED_ATTR(axes, ListInt) \
    .ATTR(keep_dims, Bool, false) \
    .OP_END_FACTORY_REG(name)

#define ESGEN_SCATTER_OP(name, types) REG_OP(name) \
    .INPUT(var, types) \
    .INPUT(indices, TensorType::IndexNumberType()) \
    .INPUT(updates, types) \
    .OUTPUT(var, types) \
    .ATTR(use_locking, Bool, false) \
    .OP_END_FACTORY_REG(name)
