from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from esgen.cpu.axes import permuted, reshaped, sizes_of, swapped
from esgen.cpu.implementations import reference
from esgen.cpu.lowering import Op
from esgen.cpu.ops.operands import channel_axis, fixed, fixed_sizes, one_type, per_channel, scalar
from esgen.cpu.ops.scaling import multiplied
from esgen.cpu.products import times_matrix
from esgen.cpu.table import lowering
from esgen.cpu.values import FLOATS, TensorType, Value


@lowering("MatMul", "MatMulV2")
def matmul(op: Op, x1: Value, x2: Value, bias: Value | None, *, transpose_x1: bool, transpose_x2: bool) -> Value:
    return batch_matmul(op, x1, x2, bias, adj_x1=transpose_x1, adj_x2=transpose_x2)


@lowering("BatchMatMul", "BatchMatMulV2")
def batch_matmul(op: Op, x1: Value, x2: Value, bias: Value | None, *, adj_x1: bool, adj_x2: bool) -> Value:
    if x1.dtype in FLOATS:
        one_type(x1.dtype, x2.dtype)
    if x1.rank == x2.rank == 1:  # CANN keeps both axes.
        x1, x2, adj_x1, adj_x2 = op.emit("Unsqueeze", x1, [0]), op.emit("Unsqueeze", x2, [1]), False, False
    adj_x1, adj_x2 = adj_x1 and x1.rank > 1, adj_x2 and x2.rank > 1
    if x2.rank == 2 and x1.rank > 1 and x1.dtype in FLOATS:
        product = times_matrix(op, swapped(op, x1) if adj_x1 else x1, x2, transposed=adj_x2)
    else:
        left, right = x1.widened(), x2.widened()
        product = op.emit("MatMul", swapped(op, left) if adj_x1 else left, swapped(op, right) if adj_x2 else right)
    if bias is not None and bias.shape != (0,):
        product += bias.widened()
    return product if x1.dtype not in FLOATS else product.cast(x1.dtype)


@lowering("TransposeBatchMatMul")
def transpose_batch_matmul(
    op: Op,
    x1: Value,
    x2: Value,
    *,
    perm_x1: Sequence[int],
    perm_x2: Sequence[int],
    perm_y: Sequence[int],
    enable_hf32: bool,
    batch_split_factor: int,
) -> Value:
    if list(perm_y) != [1, 0, 2]:
        raise ValueError("only perm_y=[1, 0, 2] is covered, as in CANN's kernel")
    product = multiplied(op, permuted(op, x1, *perm_x1 or range(3)), permuted(op, x2, *perm_x2 or range(3)))
    y = permuted(op, product, *perm_y).cast(x1.dtype)
    if batch_split_factor == 1:
        return y
    width = fixed(y.shape[1], "the batch size") * fixed(y.shape[2], "the number of columns") // batch_split_factor
    return permuted(op, reshaped(op, y, sizes_of(op, y)[0], batch_split_factor, width), 1, 0, 2)


@lowering("BiasAdd")
def bias_add(op: Op, x: Value, bias: Value, *, data_format: str) -> Value:
    channel = channel_axis(op, x, data_format)
    wide = x.widened()
    return (wide + per_channel(op, bias, wide, channel)).cast(x.dtype)


@lowering("GEMM")
def gemm(
    op: Op, a: Value, b: Value, c: Value, alpha: Value, beta: Value, *, transpose_a: bool, transpose_b: bool
) -> Value:
    product = matmul(op, a.widened(), b.widened(), None, transpose_x1=transpose_a, transpose_x2=transpose_b)
    wide = c.widened()
    alpha, beta = (scalar(op, factor, "alpha and beta").cast(wide.dtype) for factor in (alpha, beta))
    return (alpha * product.cast(wide.dtype) + beta * wide).cast(c.dtype)


@lowering("FullyConnection")
def fully_connection(
    op: Op, x: Value, w: Value, b: Value | None, *, num_output: int, transpose: bool, axis: int
) -> Value:
    rows = op.emit("Flatten", x, axis=axis)
    weights = op.emit("Flatten", w, axis=w.rank - 1 if transpose else 1)
    y = matmul(op, rows, weights, b, transpose_x1=False, transpose_x2=not transpose)
    return y if axis == 1 else reshaped(op, y, *fixed_sizes(x)[:axis], num_output)


@reference("MatrixDeterminant")
def determinant(x: NDArray[Any]) -> Any:
    return np.linalg.det(x)


@lowering("Einsum")
def einsum(op: Op, x: list[Value], *, equation: str, N: int) -> Value:
    terms = [each.widened() for each in x]
    # ONNX's own inference tells only the rank, and ends the process on some equations that NumPy refuses.
    blanks = [np.broadcast_to(False, fixed_sizes(each)) for each in x]
    np.einsum_path(equation, *blanks)
    return op.emit_typed("Einsum", terms, {"equation": equation}, [_einsum_type(equation, terms)])[0].cast(x[0].dtype)


def _einsum_type(equation: str, terms: Sequence[Value]) -> TensorType:
    sources, arrow, target = equation.replace(" ", "").partition("->")
    sizes: dict[str, int] = {}
    batch: tuple[int, ...] = ()
    for letters, term in zip(sources.split(","), terms, strict=True):
        before, _, after = letters.partition("...")
        dims, stop = fixed_sizes(term), term.rank - len(after)
        batch = np.broadcast_shapes(batch, tuple(dims[len(before) : stop]))
        for letter, size in zip(before + after, dims[: len(before)] + dims[stop:], strict=True):
            sizes[letter] = size if sizes.get(letter, 1) == 1 else sizes[letter]
    if not arrow:
        target = "..." + "".join(letter for letter in sorted(sizes) if sources.count(letter) == 1)
    before, _, after = target.partition("...")
    return TensorType(terms[0].dtype, (*map(sizes.get, before), *batch, *map(sizes.get, after)))
