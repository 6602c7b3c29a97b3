"""Collective operators, for a group of one rank."""

from __future__ import annotations

from esgen.cpu.axes import as_rows, flattened, reshaped, sizes_of, sliced, swapped
from esgen.cpu.lowering import Op
from esgen.cpu.ops.normalization import add_rms_norm
from esgen.cpu.ops.operands import known_ints
from esgen.cpu.ops.scaling import Antiquant, affine, dequantized, given, multiplied, real
from esgen.cpu.table import lowering
from esgen.cpu.values import BFLOAT16, FLOATS, Value


def _alone(*, rank_size: int = 1, root_rank: int = 0) -> None:
    if rank_size > 1 or root_rank != 0:
        raise ValueError(f"it needs {max(rank_size, root_rank + 1)} ranks, but the CPU runs a graph as the only one")


@lowering("HcomAllReduce", "HcomReduce", "HcomAllGather", "HcomReduceScatter", "HcomAllToAll")
def exchange(op: Op, x: Value, *, rank_size: int = 1, root_rank: int = 0, **attrs: object) -> Value:
    _alone(rank_size=rank_size, root_rank=root_rank)
    return x


@lowering("HcomBroadcast")
def broadcast(op: Op, x: list[Value], *, root_rank: int, **attrs: object) -> list[Value]:
    _alone(root_rank=root_rank)
    return x


@lowering("HcomAllToAllV")
def all_to_all(op: Op, send_data: Value, *stretches: Value, group: str) -> Value:
    numbers = [known_ints(op, each, "each count and displacement") for each in stretches]
    _alone(rank_size=max(map(len, numbers)))
    [sent], [start], [received], [place] = numbers
    if sent != received or place != 0 or min(sent, start) < 0:
        raise ValueError("the only rank must receive what it sends, at the start of its result")
    return sliced(op, flattened(op, send_data), 0, start, start + sent)


def _product(op: Op, x1: Value, x2: Value, is_trans_b: bool, antiquant: Antiquant) -> Value:
    if is_trans_b and antiquant.group_size:
        raise ValueError("groups of scales for a transposed x2 are not covered")
    weight = swapped(op, x2) if is_trans_b else x2
    return multiplied(op, as_rows(op, x1), antiquant.applied(op, weight) if x1.dtype in FLOATS else weight)


@lowering("MatmulAllReduce")
def matmul_all_reduce(
    op: Op,
    x1: Value,
    x2: Value,
    bias: Value | None,
    x3: Value | None,
    antiquant_scale: Value | None,
    antiquant_offset: Value | None,
    dequant_scale: Value | None,
    pertoken_scale: Value | None,
    *,
    group: str,
    is_trans_b: bool,
    antiquant_group_size: int,
) -> Value:
    total = _product(op, x1, x2, is_trans_b, Antiquant(antiquant_scale, given(antiquant_offset), antiquant_group_size))
    y = dequantized(op, total, dequant_scale, given(bias), pertoken_scale)
    y = affine(reshaped(op, y, *sizes_of(op, x1)[:-1], sizes_of(op, y)[-1]), None, given(x3))
    if x1.dtype in FLOATS:
        return y.cast(x1.dtype)
    return y.cast(BFLOAT16 if dequant_scale is not None and dequant_scale.dtype == BFLOAT16 else "float16")


@lowering("MatmulAllReduceAddRmsNorm")
def matmul_all_reduce_add_rms_norm(
    op: Op,
    x1: Value,
    x2: Value,
    bias: Value | None,
    residual: Value,
    gamma: Value,
    antiquant_scale: Value | None,
    antiquant_offset: Value | None,
    dequant_scale: Value | None,
    *,
    group: str,
    is_trans_b: bool,
    antiquant_group_size: int,
    epsilon: float,
) -> list[Value]:
    total = _product(op, x1, x2, is_trans_b, Antiquant(antiquant_scale, given(antiquant_offset), antiquant_group_size))
    y = reshaped(op, dequantized(op, total, dequant_scale, given(bias)), *sizes_of(op, residual))
    normal, _, y = add_rms_norm(op, y, real(residual), real(gamma), epsilon=epsilon)
    return [y.cast(residual.dtype), normal.cast(residual.dtype)]


@lowering("MatmulReduceScatter")
def matmul_reduce_scatter(
    op: Op, x1: Value, x2: Value, bias: Value | None, *, group: str, is_trans_b: bool, rank_size: int
) -> Value:
    _alone(rank_size=rank_size)
    return affine(multiplied(op, x1, swapped(op, x2) if is_trans_b else x2), None, bias).cast(x1.dtype)


@lowering("AllGatherMatmul")
def all_gather_matmul(
    op: Op,
    x1: Value,
    x2: Value,
    bias: Value | None,
    *,
    group: str,
    is_trans_b: bool,
    rank_size: int,
    is_gather_out: bool,
) -> list[Value | None]:
    y = matmul_reduce_scatter(op, x1, x2, bias, group=group, is_trans_b=is_trans_b, rank_size=rank_size)
    return [y, x1 if is_gather_out else None]
