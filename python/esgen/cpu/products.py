"""Matrix products of floats, in the forms that read large weights fastest."""

from __future__ import annotations

from functools import reduce
from operator import add

from esgen.cpu.axes import as_rows, reshaped, sizes_of, sliced, swapped
from esgen.cpu.emitter import Emitter
from esgen.cpu.values import HALVES, Value

_FEW_ROWS = 256
_WIDENED_AT_ONCE = 1 << 20  # Elements. As float32, they still fit in the processor's cache.


def times_matrix(op: Emitter, x: Value, matrix: Value, *, transposed: bool) -> Value:
    """`x @ matrix`, or `x @ matrix.T`, widened. `x` has two axes or more."""
    source = matrix.producer
    if (
        source
        and source.op_type == "Transpose"
        and list(source.attrs["perm"]) == [1, 0]
        and source.inputs[0] is not None
    ):
        matrix, transposed = source.inputs[0], not transposed  # PyTorch's weights come this way.
    rows = (as_rows(op, x) if x.rank > 2 else x).widened()
    if op.staged and matrix.array is not None and matrix.dtype in HALVES and matrix.array.size > _WIDENED_AT_ONCE:
        product = _in_blocks(op, rows, matrix, transposed)
    else:
        product = _product(op, rows, matrix.widened(), transposed)
    return reshaped(op, product, *sizes_of(op, x)[:-1], sizes_of(op, product)[1]) if x.rank > 2 else product


def _product(op: Emitter, rows: Value, matrix: Value, transposed: bool) -> Value:
    """ONNX Runtime repacks the second operand of a product, so that should be the small one."""
    if op.staged and transposed and 1 < (rows.shape[0] or 0) <= min(_FEW_ROWS, matrix.shape[0] or 0):
        return swapped(op, op.emit("Gemm", matrix, rows, transB=1))
    return op.emit("Gemm", rows, matrix, transB=int(transposed))


def _in_blocks(op: Emitter, rows: Value, matrix: Value, transposed: bool) -> Value:
    """Widens a few rows of the matrix at a time, so that the float32 copy never reaches main memory."""
    assert matrix.array is not None
    height, width = matrix.array.shape
    step = max(_WIDENED_AT_ONCE // width, 1)
    parts = []
    for start in range(0, height, step):
        block = op.constant(matrix.array[start : start + step]).widened()
        left = rows if transposed else sliced(op, rows, 1, start, min(start + step, height))
        parts.append(_product(op, left, block, transposed))
    return op.emit("Concat", *parts, axis=1) if transposed else reduce(add, parts)
