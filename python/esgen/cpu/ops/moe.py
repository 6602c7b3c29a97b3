"""Routing tokens to experts, and back."""

from __future__ import annotations

import numpy as np

from esgen.cpu.axes import as_rows, counting, flattened, padded, product_of, reshaped, sizes_of, sliced, swapped
from esgen.cpu.lowering import Op
from esgen.cpu.ops.operands import fixed
from esgen.cpu.ops.scaling import affine, real
from esgen.cpu.table import lowering
from esgen.cpu.values import Value

_RUNNING_TOTALS, _COUNTS = 1, 2


def _top(op: Op, scores: Value, finished: Value | None, k: int) -> tuple[Value, Value]:
    values, experts = op.emit_many("TopK", scores, [k], results=2)
    if finished is not None:
        experts = op.emit("Where", op.emit("Unsqueeze", finished, [-1]), sizes_of(op, scores)[-1], experts)
    return values, experts.cast(np.int32)


@lowering("MoeGatingTopKSoftmax")
def gating(op: Op, x: Value, finished: Value | None, *, k: int) -> list[Value]:
    y, experts = _top(op, op.emit("Softmax", real(x)), finished, k)
    tokens = product_of(sizes_of(op, x)[:-1])
    numbers = counting(op, tokens, trailing=1) + counting(op, k) * tokens
    return [y.cast(x.dtype), experts, reshaped(op, numbers.cast(np.int32), *sizes_of(op, y))]


@lowering("MoeGatingTopKSoftmaxV2")
def gating_v2(
    op: Op, x: Value, finished: Value | None, *, k: int, renorm: int, output_softmax_result_flag: bool
) -> list[Value]:
    scores = real(x) if renorm else op.emit("Softmax", real(x))
    y, experts = _top(op, scores, finished, k)
    whole = scores if output_softmax_result_flag and not renorm else op.constant([], np.float32)
    return [(op.emit("Softmax", y) if renorm else y).cast(x.dtype), experts, whole]


def _sorted(op: Op, expert_idx: Value) -> list[Value]:
    """The experts of all the choices in rising order, and where each was. Equal ones keep their order."""
    experts = flattened(op, expert_idx.cast(np.int64))
    return op.emit_many("TopK", experts, [fixed(experts.shape[0], "the number of tokens")], results=2, largest=0)


def _inverse(op: Op, order: Value) -> Value:
    places = counting(op, sizes_of(op, order)[0])
    return op.emit("ScatterElements", places, order, places)


def _counts(op: Op, experts: Value, count: int) -> Value:
    return op.emit("ReduceSum", experts.equals(counting(op, count, trailing=1)).cast(np.int64), [1], keepdims=0)


def _totals(op: Op, counts: Value) -> Value:
    return op.emit("CumSum", counts, op.constant(0, np.int64))


@lowering("MoeInitRouting")
def init_routing(op: Op, x: Value, row_idx: Value, expert_idx: Value, *, active_num: int) -> list[Value]:
    if active_num == 0:  # The prototype says that it keeps all rows, and CANN's inference that it keeps none.
        raise ValueError("active_num=0 is not covered; pass the number of tokens")
    tokens, k = (fixed(size, "the shape of expert_idx") for size in expert_idx.shape)
    experts, order = _sorted(op, expert_idx)
    numbers = op.emit("Gather", flattened(op, row_idx.cast(np.int64)), order)
    rows = op.emit("Mod", sliced(op, numbers, 0, 0, min(active_num, tokens) * k), tokens)
    return [op.emit("Gather", x, rows), _inverse(op, numbers).cast(np.int32), experts.cast(np.int32)]


@lowering("MoeInitRoutingV2")
def init_routing_v2(
    op: Op,
    x: Value,
    expert_idx: Value,
    *,
    active_num: int,
    expert_capacity: int,
    expert_num: int,
    drop_pad_mode: int,
    expert_tokens_count_or_cumsum_flag: int,
    expert_tokens_before_capacity_flag: bool,
) -> list[Value | None]:
    tokens, k = (fixed(size, "the shape of expert_idx") for size in expert_idx.shape)
    experts, order = _sorted(op, expert_idx)
    places, counts = _inverse(op, order), _counts(op, experts, expert_num)
    if not drop_pad_mode:
        rows = sliced(op, order, 0, 0, min(active_num or tokens * k, tokens * k)) / k
        summary = {_RUNNING_TOTALS: _totals(op, counts), _COUNTS: counts}.get(expert_tokens_count_or_cumsum_flag)
        return [
            op.emit("Gather", x, rows),
            places.cast(np.int32),
            None if summary is None else summary.cast(np.int32),
            None,
        ]

    starts, chosen = _totals(op, counts) - counts, flattened(op, expert_idx.cast(np.int64))
    turn = places - op.emit("Gather", starts, op.checked(chosen, chosen < 0, "an expert is negative"))
    seats = op.emit("Where", turn < expert_capacity, chosen * expert_capacity + turn, -1)
    # The seat -1 is a spare one at the end, and the token -1 a row of zeros.
    empty = op.constant(np.full(expert_num * expert_capacity + 1, -1), np.int64)
    seated = op.emit("ScatterElements", empty, seats, counting(op, tokens * k) / k)
    rows = reshaped(op, sliced(op, seated, 0, 0, expert_num * expert_capacity), expert_num, expert_capacity)
    expanded = op.emit("Gather", padded(op, x, 0, tokens + 1), rows)
    return [expanded, seats.cast(np.int32), None, counts.cast(np.int32) if expert_tokens_before_capacity_flag else None]


@lowering("MoeComputeExpertTokens")
def expert_tokens(op: Op, sorted_experts: Value, *, num_experts: int) -> Value:
    return _totals(op, _counts(op, sorted_experts.cast(np.int64), num_experts)).cast(np.int32)


@lowering("MoeFinalizeRouting")
def finalize_routing(
    op: Op,
    expanded_x: Value,
    x1: Value,
    x2: Value | None,
    bias: Value,
    scales: Value,
    row_idx: Value,
    expert_idx: Value,
) -> Value:
    return finalize_routing_v2(op, expanded_x, row_idx, x1, x2, bias, scales, expert_idx, drop_pad_mode=0)


@lowering("MoeFinalizeRoutingV2")
def finalize_routing_v2(
    op: Op,
    expanded_x: Value,
    expanded_row_idx: Value,
    x1: Value | None,
    x2: Value | None,
    bias: Value | None,
    scales: Value | None,
    expert_idx: Value | None,
    *,
    drop_pad_mode: int,
) -> Value:
    by_row, drops = divmod(drop_pad_mode, 2)
    tokens, k = [*sizes_of(op, expanded_row_idx), 1] if scales is None else sizes_of(op, scales)
    rows, places = as_rows(op, real(expanded_x)), expanded_row_idx.cast(np.int64)
    count = sizes_of(op, rows)[0]
    places = op.checked(places, (places < -drops) | ~(places < count), "expanded_row_idx points outside expanded_x")
    places = reshaped(op, places, tokens, k) if by_row else swapped(op, reshaped(op, places, k, tokens))
    terms = op.emit("Gather", padded(op, rows, 0, count + 1) if drops else rows, places)
    if bias is not None:
        if expert_idx is None:
            raise ValueError("bias needs expert_idx, which tells the row of each choice")
        terms += op.emit("Gather", real(bias), expert_idx)
    if scales is not None:
        terms *= reshaped(op, real(scales), tokens, k, 1)
    y = op.emit("ReduceSum", terms, [1], keepdims=0)
    return affine(affine(y, None, x1), None, x2).cast(expanded_x.dtype)
