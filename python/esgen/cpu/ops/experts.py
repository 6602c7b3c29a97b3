"""Matrix products with other weights for each stretch of rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from esgen.cpu.axes import Size, as_rows, flattened, padded, reshaped, sizes_of, sliced, spread, swapped
from esgen.cpu.lowering import Op
from esgen.cpu.ops.activation import fast_gelu, gelu
from esgen.cpu.ops.gated import halves, silu
from esgen.cpu.ops.operands import fixed, sum_over
from esgen.cpu.ops.scaling import Antiquant, dequantized, given, group_ends, multiplied, quantized, real, refuse
from esgen.cpu.table import lowering
from esgen.cpu.values import BFLOAT16, FLOATS, Value

_Stretch = Callable[[Value], Value]

_ACTIVATIONS: dict[str, Callable[[Op, Value], Value]] = {
    "none": lambda op, x: x,
    "relu": lambda op, x: op.emit("Relu", x),
    "gelu": partial(gelu, approximate="tanh"),
    "fastgelu": fast_gelu,
    "silu": silu,
}
_ACTIVATION_NUMBERS = {0: "none", 1: "relu", 2: "gelu", 4: "fastgelu", 5: "silu"}
_GATES = {"geglu": "gelu", "swiglu": "silu", "reglu": "relu"}
_INTEGER_RESULTS = {-1: np.dtype(np.int8), 0: np.dtype(np.float16), 1: BFLOAT16, 2: np.dtype(np.int32)}


def _stretches(op: Op, groups: Value, rows: Value, *, counts: bool) -> Iterator[_Stretch]:
    """For each group, a function that cuts its rows out of a tensor."""
    ends = group_ends(op, groups, rows, counts=counts)
    start: Size = 0
    for index in range(fixed(ends.shape[0], "the number of groups")):
        stop = op.emit("Gather", ends, op.constant(index, np.int64))
        yield partial(sliced, op, axis=0, start=start, stop=stop)
        start = stop


def _joined(op: Op, parts: Sequence[Value], rows: Value) -> Value:
    """Rows that belong to no group are zeros."""
    return padded(op, op.emit("Concat", *parts, axis=0), 0, sizes_of(op, rows)[0])


def _entry(op: Op, stack: Value, index: int) -> Value:
    if stack.array is not None:  # A view, where Gather would copy each expert's weights in each run.
        return op.constant(stack.array[index])
    return op.emit("Gather", stack, op.constant(index, np.int64))


def _activated(op: Op, x: Value, name: str) -> Value:
    if name in _GATES:
        linear, gate = halves(op, x, -1)
        return linear * _activated(op, gate, _GATES[name])
    return _ACTIVATIONS[name](op, x)


def _restored(op: Op, weight: Value, scale: Value | None, offset: Value | None) -> Value:
    """A matrix of scales has a row for each equal stretch of the weight's rows."""
    size = 0
    if scale is not None and scale.rank == 2:
        size = fixed(weight.shape[0], "the shape of a weight") // fixed(scale.shape[0], "the shape of a scale")
    return Antiquant(scale, offset, size).applied(op, weight)


@lowering("GroupedMatmul")
def grouped_matmul(
    op: Op,
    x: list[Value],
    weight: list[Value],
    bias: list[Value],
    scale: list[Value],
    offset: list[Value],
    antiquant_scale: list[Value],
    antiquant_offset: list[Value],
    group_list: Value | None,
    per_token_scale: Value | None,
    *,
    split_item: int,
    dtype: int,
    transpose_weight: bool,
    group_type: int,
    group_list_type: int,
    act_type: int,
) -> list[Value]:
    refuse(offset=next(iter(offset), None))
    if group_type not in (-1, 0) or group_list_type not in (0, 1) or act_type not in _ACTIVATION_NUMBERS:
        raise ValueError(f"{group_type=} with {group_list_type=} and {act_type=} is not covered")
    if x[0].dtype not in FLOATS and dtype not in _INTEGER_RESULTS:
        raise ValueError(f"{dtype=} is not covered: -1 is int8, 0 float16, 1 bfloat16 and 2 int32")
    stacked = len(weight) == 1 and weight[0].rank == 3
    result: Any = x[0].dtype if x[0].dtype in FLOATS else _INTEGER_RESULTS[dtype]

    def product(index: int, rows: Value, token_scale: Value | None) -> Value:
        def own(tensors: list[Value]) -> Value | None:
            if not tensors or given(tensors[0]) is None:
                return None
            return _entry(op, tensors[0], index) if stacked else tensors[index]

        matrix = _entry(op, weight[0], index) if stacked else weight[index]
        matrix = swapped(op, matrix) if transpose_weight else matrix
        if rows.dtype in FLOATS:
            matrix = _restored(op, matrix, own(antiquant_scale), own(antiquant_offset))
        elif matrix.dtype != rows.dtype:
            raise ValueError(f"{matrix.dtype} weights for an {rows.dtype} x are not covered")
        total = multiplied(op, rows, matrix)
        if result == np.int32:
            return total if (term := own(bias)) is None else total + term
        y = _activated(op, dequantized(op, total, own(scale), own(bias), token_scale), _ACTIVATION_NUMBERS[act_type])
        return y if result in FLOATS else quantized(op, y)

    token_scale = given(per_token_scale)
    if len(x) > 1 or group_list is None or given(group_list) is None:
        if len(x) != (weight[0].shape[0] if stacked else len(weight)):
            raise ValueError("group_list must tell which rows go with each weight")
        refuse(per_token_scale=token_scale)
        parts = [product(index, rows, None) for index, rows in enumerate(x)]
        return [part.cast(result) for part in ([op.emit("Concat", *parts, axis=0)] if split_item > 1 else parts)]
    stretches = enumerate(_stretches(op, group_list, x[0], counts=group_list_type == 1))
    parts = [product(index, cut(x[0]), None if token_scale is None else cut(token_scale)) for index, cut in stretches]
    return [part.cast(result) for part in ([_joined(op, parts, x[0])] if split_item > 1 else parts)]


@lowering("GroupedMatmulFinalizeRouting")
def grouped_matmul_finalize_routing(
    op: Op,
    x: Value,
    w: Value,
    scale: Value | None,
    bias: Value | None,
    pertoken_scale: Value | None,
    group_list: Value | None,
    shared_input: Value | None,
    logit: Value | None,
    row_index: Value | None,
    *,
    shared_input_weight: float,
    shared_input_offset: int,
    output_bs: int,
    group_list_type: int,
) -> Value:
    refuse(bias=bias)
    if scale is None or group_list is None or logit is None or row_index is None or not output_bs:
        raise ValueError("it is covered only with scale, group_list, logit, row_index and output_bs")
    parts = [
        dequantized(op, multiplied(op, cut(x), _entry(op, w, index)), _entry(op, scale, index))
        for index, cut in enumerate(_stretches(op, group_list, x, counts=group_list_type == 1))
    ]
    rows = _joined(op, parts, x)
    for factor in (pertoken_scale, logit):
        rows = dequantized(op, rows, None, None, None if factor is None else flattened(op, factor))
    y = spread(op, op.constant(0, np.float32), output_bs, sizes_of(op, w)[-1])
    if shared_input is not None:
        shared = op.emit("Pad", real(shared_input) * shared_input_weight, [shared_input_offset, 0, 0, 0])
        y = padded(op, shared, 0, output_bs)
    places = spread(op, op.emit("Unsqueeze", row_index.cast(np.int64), [1]), *sizes_of(op, rows))
    return op.emit(
        "ScatterElements", y, op.checked(places, places < 0, "a row index is negative"), rows, reduction="add"
    )


@lowering("GroupedBiasAddGrad")
def grouped_bias_add_grad(op: Op, grad_y: Value, group_idx: Value | None, *, group_idx_type: int) -> Value:
    wide = grad_y.widened()
    if group_idx is None:
        return op.emit("Squeeze", sum_over(op, wide, [1]), [1]).cast(grad_y.dtype)
    sums = [sum_over(op, cut(wide), [0]) for cut in _stretches(op, group_idx, wide, counts=group_idx_type == 1)]
    return op.emit("Concat", *sums, axis=0).cast(grad_y.dtype)


@lowering("FFN")
def feed_forward(
    op: Op,
    x: Value,
    weight1: Value,
    weight2: Value,
    expert_tokens: Value | None,
    bias1: Value | None,
    bias2: Value | None,
    scale: Value | None,
    offset: Value | None,
    deq_scale1: Value | None,
    deq_scale2: Value | None,
    antiquant_scale1: Value | None,
    antiquant_scale2: Value | None,
    antiquant_offset1: Value | None,
    antiquant_offset2: Value | None,
    *,
    activation: str,
    inner_precise: int,
    tokens_index_flag: bool,
) -> Value:
    refuse(scale=scale, offset=offset, deq_scale1=deq_scale1, deq_scale2=deq_scale2)

    def layer(rows: Value, expert: int | None, weight: Value, *others: Value | None) -> Value:
        bias, *antiquant = (each if each is None or expert is None else _entry(op, each, expert) for each in others)
        matrix = _restored(op, weight if expert is None else _entry(op, weight, expert), *antiquant)
        return dequantized(op, multiplied(op, rows, matrix), None, bias)

    def both(rows: Value, expert: int | None) -> Value:
        inner = _activated(
            op, layer(rows, expert, weight1, bias1, antiquant_scale1, antiquant_offset1), activation.lower()
        )
        return layer(inner, expert, weight2, bias2, antiquant_scale2, antiquant_offset2)

    rows = as_rows(op, real(x))
    if expert_tokens is None:
        y = both(rows, None)
    else:
        stretches = _stretches(op, expert_tokens, rows, counts=not tokens_index_flag)
        y = _joined(op, [both(cut(rows), expert) for expert, cut in enumerate(stretches)], rows)
    return reshaped(op, y, *sizes_of(op, x)[:-1], sizes_of(op, y)[-1]).cast(x.dtype)


@lowering("AddLora")
def add_lora(
    op: Op,
    y: Value,
    x: Value,
    weight_b: Value,
    indices: Value,
    weight_a: Value | None,
    *,
    layer_idx: int,
    scale: float,
    y_offset: int,
    y_slice_size: int,
) -> Value:
    if y_slice_size not in (-1, fixed(weight_b.shape[2], "the shape of weightB")):
        raise ValueError("a y_slice_size that is not the height of weightB is not covered")
    unused = indices < 0
    columns = op.emit("Unsqueeze", real(x), [2])
    for weights in (weight_a, weight_b):
        if weights is not None:
            layer = op.emit("Gather", weights, op.constant(layer_idx, np.int64), axis=1)
            columns = multiplied(op, op.emit("Gather", layer, op.emit("Where", unused, 0, indices)), columns)
    change = op.emit("Where", op.emit("Unsqueeze", unused, [1]), 0, op.emit("Squeeze", columns, [2]) * scale)
    return (real(y) + padded(op, op.emit("Pad", change, [0, y_offset, 0, 0]), 1, sizes_of(op, y)[1])).cast(y.dtype)
