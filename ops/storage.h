// Where tensors lie: in files, in the caller's memory, in the NPU's blocks.
#pragma once

#include "graph/operator_reg.h"

namespace ge {

/** @brief A constant whose raw elements are in a file. A relative `file_path` starts at the working directory. */
REG_OP(FileConstant)
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16, DT_INT4, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8, DT_INT32, DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE}))
    .ATTR(file_path, String, "")
    .ATTR(file_id, String, "")
    .REQUIRED_ATTR(shape, ListInt)
    .REQUIRED_ATTR(dtype, Type)
    .OP_END_FACTORY_REG(FileConstant)

/** @brief A graph input that operators such as Scatter may update in place. Make one with the builder, as an input. */
REG_OP(RefData)
    .INPUT(x, "T")
    .OUTPUT(y, "T")
    .ATTR(index, Int, 0)
    .DATATYPE(T, TensorType::ALL())
    .OP_END_FACTORY_REG(RefData)

/** @brief Moves the elements from one format to another, such as "NCHW" to "NHWC", or "ND" to "FRACTAL_NZ". */
REG_OP(TransData)
    .INPUT(src, TensorType::BasicType())
    .OUTPUT(dst, TensorType::BasicType())
    .REQUIRED_ATTR(src_format, String)
    .REQUIRED_ATTR(dst_format, String)
    .ATTR(src_subformat, Int, 0)
    .ATTR(dst_subformat, Int, 0)
    .ATTR(groups, Int, 1)
    .OP_END_FACTORY_REG(TransData)

/** @brief Asks the NPU to fetch `src` into its cache ahead of time. It changes no value. */
REG_OP(Cmo)
    .INPUT(src, TensorType::NumberType())
    .REQUIRED_ATTR(max_size, Int)
    .ATTR(type, Int, 6)
    .ATTR(offset, Int, 0)
    .OP_END_FACTORY_REG(Cmo)

}  // namespace ge
