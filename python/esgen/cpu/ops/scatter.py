"""Writing into chosen places of a tensor. Updates of one place apply in order, so the last plain one stays."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from esgen.cpu.axes import flattened, reshaped, sizes_of, sliced
from esgen.cpu.lowering import Op
from esgen.cpu.ops.operands import axis_of, fixed_sizes, in_range, indices_of, scalar, size_of
from esgen.cpu.ops.shape import broadcast_to
from esgen.cpu.table import lowering
from esgen.cpu.values import Value
from esgen.cpu.variables import Variable


def _scatter(op: Op, x: Value, indices: Value, updates: Value, axis: int, reduction: str) -> Value:
    wide = updates.widened()
    if reduction == "sub":
        wide, reduction = -wide, "add"
    return op.emit("ScatterElements", x.widened(), indices, wide, axis=axis, reduction=reduction).cast(x.dtype)


@lowering("ScatterElements")
def scatter_elements(op: Op, data: Value, indices: Value, updates: Value, *, axis: int, reduction: str) -> Value:
    if reduction == "mean":
        raise ValueError(f"reduction {reduction!r} is not covered")
    axis = axis_of(axis, data.rank)
    for each, size in enumerate(sizes_of(op, indices)):  # As in PyTorch, the updates may be larger.
        updates = sliced(op, updates, each, 0, size)
    return _scatter(op, data, in_range(op, indices, data, axis, negative=True), updates, axis, reduction)


def scatter_nd(op: Op, x: Value, indices: Value, updates: Value, reduction: str) -> Value:
    """The last axis of `indices` holds coordinates. ONNX Runtime's own ScatterND races where two are equal."""
    dims, (*batch, depth) = fixed_sizes(x), fixed_sizes(indices)
    coordinates = reshaped(op, in_range(op, indices, x, range(depth), negative=False), math.prod(batch), depth)
    steps = op.constant([[math.prod(dims[axis + 1 : depth])] for axis in range(depth)], np.int64)
    block = [math.prod(batch), math.prod(dims[depth:])]
    rows = op.emit("Expand", op.emit("MatMul", coordinates, steps), block)
    values = (
        reshaped(op, updates, *block)
        if size_of(updates.shape) != 1
        else broadcast_to(op, scalar(op, updates, "updates"), op.constant(block))
    )
    return reshaped(
        op, _scatter(op, reshaped(op, x, math.prod(dims[:depth]), block[1]), rows, values, 0, reduction), *dims
    )


def _scatter_rows(op: Op, x: Value, indices: Value, updates: Value, reduction: str) -> Value:
    return scatter_nd(op, x, op.emit("Unsqueeze", indices, [-1]), updates, reduction)


def _scatter_any_rows(op: Op, x: Value, indices: Value, updates: Value, reduction: str) -> Value:
    """An index beyond either end wraps around."""
    rows = op.emit("Mod", indices_of(indices, "indices"), max(fixed_sizes(x)[0], 1))
    return _scatter_rows(op, x, rows, updates, reduction)


def _register(op_type: str, reduction: str, scatter: Callable[..., Value], *, in_place: bool) -> None:
    def copying(op: Op, x: Value, indices: Value, updates: Value) -> Value:
        return scatter(op, x, indices, updates, reduction)

    def updating(op: Op, var: Variable, indices: Value, updates: Value, *, use_locking: bool) -> Variable:
        return var.write(scatter(op, var.read(), indices, updates, reduction))

    lowering(op_type, in_place=in_place)(updating if in_place else copying)


for _name in ("Add", "Sub", "Max", "Min"):
    _register(f"Scatter{_name}", _name.lower(), _scatter_rows, in_place=True)
    _register(f"ScatterNd{_name}", _name.lower(), scatter_nd, in_place=True)
_register("ScatterNdUpdate", "none", scatter_nd, in_place=True)
_register("ScatterMul", "mul", _scatter_rows, in_place=True)
_register("ScatterUpdate", "none", _scatter_rows, in_place=True)
for _name, _reduction in {"Add": "add", "Sub": "sub", "Update": "none"}.items():
    _register(f"Inplace{_name}", _reduction, _scatter_any_rows, in_place=False)
_register("TensorScatterUpdate", "none", scatter_nd, in_place=False)
_register("TensorScatterAdd", "add", scatter_nd, in_place=False)
_register("ScatterNonAliasingAdd", "add", scatter_nd, in_place=False)


@lowering("ScatterNd")
def scatter_into_zeros(op: Op, indices: Value, x: Value, shape: Value) -> Value:
    return scatter_nd(op, _filled(op, op.constant(0, x.dtype), shape), indices, x, "add")


@lowering("SparseToDense")
def sparse_to_dense(
    op: Op, indices: Value, output_shape: Value, values: Value, default_value: Value, *, validate_indices: bool
) -> Value:
    coordinates = indices if indices.rank == 2 else op.emit("Unsqueeze", flattened(op, indices), [1])
    return scatter_nd(
        op, _filled(op, scalar(op, default_value, "default_value"), output_shape), coordinates, values, "none"
    )


def _filled(op: Op, value: Value, shape: Value) -> Value:
    return broadcast_to(op, value, op.constant(op.known(indices_of(shape, "the shape"), "the shape")))


@lowering("InplaceIndexAdd", in_place=True)
def index_add(op: Op, var: Variable, indices: Value, updates: Value, alpha: Value | None, *, axis: int) -> Variable:
    x = var.read()
    axis = axis_of(axis, x.rank)
    places = reshaped(
        op, in_range(op, indices, x, axis, negative=False), *fixed_sizes(indices), *[1] * (x.rank - axis - 1)
    )
    terms = updates.widened() if alpha is None else updates.widened() * scalar(op, alpha, "alpha").widened()
    return var.write(
        _scatter(op, x.widened(), op.emit("Expand", places, fixed_sizes(updates)), terms, axis, "add").cast(x.dtype)
    )


@lowering("ArgMaxGrad")
def arg_max_grad(op: Op, var: Value, indices: Value, updates: Value, *, dimension: int) -> Value:
    axis = axis_of(dimension, var.rank)
    indices, updates = (op.emit("Unsqueeze", each, [axis]) for each in (indices, updates))
    return scatter_elements(op, var, indices, updates, axis=axis, reduction="none")
