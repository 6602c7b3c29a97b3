"""Subgraphs take their types from what they are passed. Variables that they change become further results."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from esgen.cpu.lowering import Op
from esgen.cpu.ops.operands import indices_of, scalar, size_of
from esgen.cpu.plan import Plan
from esgen.cpu.table import lowering
from esgen.cpu.values import Body, TensorType, Value

_Branch = Callable[[], list[Value]]


@lowering("PartitionedCall")
def partitioned_call(op: Op, args: list[Value]) -> list[Value]:
    return op.call(_subgraphs(op, 1)[0], args)


@lowering("If", "StatelessIf")
def if_(op: Op, cond: Value, inputs: list[Value]) -> list[Value]:
    then, otherwise = _subgraphs(op, 2)
    holds = _holds(op, cond)
    if holds.static:  # Exporters test a size, and the branch that is not taken may not fit that size.
        return op.call(then if op.known(holds, "cond") else otherwise, inputs)
    return _choose(op, holds, lambda: op.call(then, inputs), lambda: op.call(otherwise, inputs))


@lowering("Case")
def case(op: Op, branch_index: Value, inputs: list[Value]) -> list[Value]:
    branches = op.step.subgraphs
    if not branches:
        raise ValueError("it has no branches")
    index = indices_of(scalar(op, branch_index, "branch_index"), "branch_index")
    index = op.where(index < 0, len(branches), index)  # GE sends every index out of range to the last branch.

    def search(start: int, stop: int) -> list[Value]:
        if stop - start == 1:
            return op.call(branches[start], inputs)
        middle = (start + stop) // 2
        return _choose(op, index < middle, lambda: search(start, middle), lambda: search(middle, stop))

    return search(0, len(branches))


@lowering("While", "StatelessWhile")
def while_(op: Op, inputs: list[Value], *, parallel_iterations: int = 10) -> list[Value]:
    cond, body = _subgraphs(op, 2)

    def goes_on(values: Sequence[Value]) -> Value:
        results = op.call(cond, values)
        if len(results) != 1:
            raise ValueError(f"cond must have one output, not {len(results)}")
        if results[0].rank and size_of(results[0].shape):
            raise ValueError(f"cond gives {results[0]}, which always holds because it is not a scalar or empty")
        return _holds(op, results[0])

    return _loop(op, inputs, goes_on, lambda values: op.call(body, values))


@lowering("For")
def for_(op: Op, start: Value, limit: Value, delta: Value, inputs: list[Value]) -> list[Value]:
    [body] = _subgraphs(op, 1)
    start, limit, delta = scalar(op, start, "start"), scalar(op, limit, "limit"), scalar(op, delta, "delta")
    span, stride = op.emit("Abs", limit - start), op.emit("Abs", delta)  # As in the While that GE makes of it.

    def one_round(values: Sequence[Value]) -> list[Value]:
        return [values[0] + 1, *op.call(body, [start + values[0] * delta, *values[1:]])]

    return _loop(op, [op.constant(0, start.dtype), *inputs], lambda values: values[0] * stride < span, one_round)[1:]


def _loop(
    op: Op,
    inputs: list[Value],
    goes_on: Callable[[Sequence[Value]], Value],
    one_round: Callable[[Sequence[Value]], list[Value]],
) -> list[Value]:
    starts = goes_on(inputs)
    # Which variables the body changes, and which sizes, shows only on lowering it. Nested loops remember it, so
    # that each level does not double the work of the one inside.
    changed, open_sizes = op.loop_findings.setdefault(op.step, ({}, set()))
    while True:
        first = [*inputs, *(op.variables.by_name[name].read() for name in changed)]
        types = [
            TensorType(x.dtype, tuple(None if (i, axis) in open_sizes else size for axis, size in enumerate(x.shape)))
            for i, x in enumerate(first)
        ]
        carried = [op.placeholder(each) for each in types]
        counters = [op.placeholder(TensorType(np.dtype(dtype), ())) for dtype in (np.int64, bool)]
        body = Body([*counters, *carried])
        with _subgraph(op, body) as written:
            written.update(zip(changed, carried[len(inputs) :], strict=True))
            results = one_round(carried[: len(inputs)])
            if len(results) != len(inputs):
                raise ValueError(f"body takes {len(inputs)} tensors, but gives {len(results)}")
            again = goes_on(results)
            results += [written[name] for name in changed]
            body.outputs = [op.emit("Identity", value) for value in (again, *results)]

        findings = len(changed) + len(open_sizes)
        changed.update(dict.fromkeys(written))
        for index, (before, after) in enumerate(zip(carried, results, strict=True)):
            common = _common_type(before, after, f"body changes value {index} from {before} to {after}")
            open_sizes.update((index, axis) for axis, size in enumerate(common.shape) if size != before.shape[axis])
        if findings == len(changed) + len(open_sizes):
            last = op.emit_typed("Loop", [None, starts, *first], {"body": body}, types)
            op.variables.written.update(zip(changed, last[len(inputs) :], strict=True))
            return last[: len(inputs)]


def _choose(op: Op, condition: Value, *branches: _Branch) -> list[Value]:
    bodies = [Body(), Body()]
    lowered = []
    for body, branch in zip(bodies, branches, strict=True):
        with _subgraph(op, body) as written:
            lowered.append((branch(), written))
    count = len(lowered[0][0])
    if len(lowered[1][0]) != count:
        raise ValueError("its branches differ in their number of outputs")

    changed = list(lowered[0][1] | lowered[1][1])
    for body, (results, written) in zip(bodies, lowered, strict=True):
        results += [written[name] if name in written else op.variables.by_name[name].read() for name in changed]
        with op.inside(body):
            body.outputs = [op.emit("Identity", value) for value in results]
    types = [
        _common_type(left, right, f"one branch gives {left} where another gives {right}")
        for left, right in zip(bodies[0].outputs, bodies[1].outputs, strict=True)
    ]
    chosen = op.emit_typed("If", [condition], {"then_branch": bodies[0], "else_branch": bodies[1]}, types)
    op.variables.written.update(zip(changed, chosen[count:], strict=True))
    return chosen[:count]


@contextmanager
def _subgraph(op: Op, body: Body) -> Iterator[dict[str, Value]]:
    """Emits into `body`, and collects the variables written there."""
    with op.inside(body), op.variables.apart() as written:
        yield written


def _subgraphs(op: Op, count: int) -> Sequence[Plan]:
    if len(op.step.subgraphs) != count:
        raise ValueError(f"it must have {count} subgraphs, not {len(op.step.subgraphs)}")
    return op.step.subgraphs


def _holds(op: Op, cond: Value) -> Value:
    if cond.rank:
        return op.emit("Size", cond) > 0
    if cond.dtype in (np.float32, np.float64):  # GE casts a scalar to int32 first.
        return op.emit("Abs", cond) >= 1
    return (cond.cast(np.int32) if cond.dtype == np.int64 else cond).cast(bool)


def _common_type(left: Value, right: Value, failure: str) -> TensorType:
    if left.dtype != right.dtype or left.rank != right.rank:
        raise ValueError(failure)
    return TensorType(left.dtype, tuple(a if a == b else None for a, b in zip(left.shape, right.shape, strict=True)))
