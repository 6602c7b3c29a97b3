from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from esgen.cpu.axes import as_rows, counting, flattened, product_of, reshaped, sizes_of, sliced
from esgen.cpu.lowering import Op
from esgen.cpu.ops.operands import axis_of, fixed
from esgen.cpu.ops.rotary import rotary
from esgen.cpu.ops.scaling import affine, dequantized, quantized, real, row_quantized
from esgen.cpu.ops.scatter import scatter_nd
from esgen.cpu.table import lowering
from esgen.cpu.values import Value
from esgen.cpu.variables import Variable

_OUTSIDE = "an update lies outside the tensor that it is written to"


def _written(op: Op, cache: Value, indices: Value, updates: Value, axis: int) -> Value:
    """`cache` with each updates[i] at a start along `axis`. `indices` holds the starts, or (entry, start) rows."""
    axis = axis_of(axis, cache.rank)
    if axis == 0:
        raise ValueError("axis 0, which indices run along, is not covered")
    sizes, limits, indices = sizes_of(op, updates), sizes_of(op, cache), indices.cast(np.int64)
    column = [sizes[0], *[1] * (axis + 1)]
    if indices.rank == 2:
        entries, starts = op.emit_many("Split", indices, results=2, axis=1, num_outputs=2)
        entries = op.checked(entries, (entries < 0) | ~(entries < limits[0]), _OUTSIDE)
    else:
        entries, starts = counting(op, sizes[0]), indices
    starts = op.checked(starts, (starts < 0) | (starts > limits[axis] - sizes[axis]), _OUTSIDE)

    directions = [op.constant(row, np.int64) for row in np.eye(axis + 1)]
    places = reshaped(op, entries, *column) * directions[0]
    for inner in range(1, axis + 1):
        places += counting(op, sizes[inner], trailing=axis + 1 - inner) * directions[inner]
    return op.emit("ScatterND", cache, places + reshaped(op, starts, *column) * directions[axis], updates)


def _only_updates(reduce: str) -> None:
    if reduce not in ("update", "none"):
        raise ValueError(f"reduce={reduce!r} is not covered")


@lowering("Scatter", in_place=True)
def scatter(op: Op, var: Variable, indices: Value, updates: Value, *, reduce: str, axis: int) -> Variable:
    _only_updates(reduce)
    return var.write(_written(op, var.read(), indices, updates, axis))


@lowering("ScatterList", in_place=True)
def scatter_list(
    op: Op, var: list[Variable], indice: Value, updates: Value, mask: Value | None, *, reduce: str, axis: int
) -> list[Variable]:
    _only_updates(reduce)
    axis = axis_of(axis, updates.rank)
    results = []
    for index, target in enumerate(var):
        cache = target.read()
        numbers = flattened(op, sliced(op, indice.cast(np.int64), 0, index, index + 1))
        length = sizes_of(op, updates)[axis]
        if indice.rank == 2:
            length = op.emit("Clip", reshaped(op, sliced(op, numbers, 0, 1, 2)), 0, length)
        start = sliced(op, numbers, 0, 0, 1)
        if mask is not None:
            wanted = reshaped(op, sliced(op, mask, 0, index, index + 1)).cast(bool).cast(np.int64)
            start, length = start * wanted, length * wanted
        part = sliced(op, sliced(op, updates, 0, index, index + 1), axis, 0, length)
        written = _written(op, op.emit("Unsqueeze", cache, [0]), start, part, axis)
        results.append(target.write(op.emit("Squeeze", written, [0])))
    return results


@lowering("QuantUpdateScatter", in_place=True)
def quant_update_scatter(
    op: Op,
    var: Variable,
    indices: Value,
    updates: Value,
    quant_scales: Value,
    quant_zero_points: Value | None,
    *,
    reduce: str,
    axis: int,
    quant_axis: int,
    reciprocal_scale: bool,
) -> Variable:
    if quant_axis not in (-1, updates.rank - 1):
        raise ValueError("only the last axis is covered as quant_axis, as in CANN's kernel")
    scales = real(flattened(op, quant_scales))
    y = real(updates) * scales if reciprocal_scale else real(updates) / scales
    y = y if quant_zero_points is None else y + real(flattened(op, quant_zero_points))
    return scatter(op, var, indices, quantized(op, y), reduce=reduce, axis=axis)


@lowering("DynamicQuantUpdateScatter", in_place=(0, 1))
def dynamic_quant_update_scatter(
    op: Op,
    var: Variable,
    var_scale: Variable,
    indices: Value,
    updates: Value,
    smooth_scales: Value | None,
    *,
    reduce: str,
    axis: int,
) -> list[Variable]:
    y, scale = row_quantized(op, affine(real(updates), None if smooth_scales is None else flattened(op, smooth_scales)))
    return [
        scatter(op, target, indices, new, reduce=reduce, axis=axis) for target, new in ((var, y), (var_scale, scale))
    ]


@lowering("DequantRopeQuantKvcache", in_place=(3, 4))
def dequant_rope_quant_cache(
    op: Op,
    x: Value,
    cos: Value,
    sin: Value,
    k_cache: Variable,
    v_cache: Variable,
    indices: Value,
    scale_k: Value,
    scale_v: Value,
    offset_k: Value | None,
    offset_v: Value | None,
    weight_scale: Value | None,
    activation_scale: Value | None,
    bias: Value | None,
    *,
    size_splits: Sequence[int],
    kv_output: bool,
    cache_mode: str,
) -> list[Value | Variable | None]:
    *tokens, _ = sizes_of(op, x)
    batch, length, size = tokens[0], product_of(tokens[1:]), fixed(cos.shape[-1], "the size of a head")
    rows = as_rows(op, x)
    if x.dtype == np.int32:
        rows = dequantized(op, rows, weight_scale, bias, activation_scale).cast(cos.dtype)
    parts = op.emit_many("Split", rows, size_splits, results=3, axis=1)
    q, k, v = (reshaped(op, part, *tokens, width // size, size) for part, width in zip(parts, size_splits, strict=True))
    q, k = (rotary(op, each, *(reshaped(op, table, *tokens, 1, size) for table in (cos, sin))) for each in (q, k))

    def cached(target: Variable, new: Value, scale: Value, offset: Value | None) -> Variable:
        blocks, block_size, *heads = sizes_of(op, cache := target.read())
        y = reshaped(op, real(new), batch, length, *heads) / reshaped(op, scale, *heads)
        y = quantized(op, y if offset is None else y + reshaped(op, offset, *heads))
        if cache_mode != "page":
            return target.write(_written(op, cache, indices, y, axis=1))
        slots = reshaped(op, indices, batch, length, 1)
        pool = scatter_nd(op, reshaped(op, cache, blocks * block_size, *heads), slots, y, "none")
        return target.write(reshaped(op, pool, blocks, block_size, *heads))

    caches = cached(k_cache, k, scale_k, offset_k), cached(v_cache, v, scale_v, offset_v)
    return [q, *((k, v) if kv_output else (None, None)), *caches]
