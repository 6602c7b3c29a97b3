from __future__ import annotations

from collections.abc import Callable
from operator import add, sub

from esgen.cpu.lowering import Op
from esgen.cpu.ops.operands import expect_shape
from esgen.cpu.table import lowering
from esgen.cpu.values import Value, covered_dtype
from esgen.cpu.variables import Declaration, Variable
from esgen.graph.tensor import Tensor


@lowering("Const", "Constant")
def const(op: Op, *, value: Tensor) -> Value:
    if not op.step.node.has_attr("value"):
        raise ValueError("it has no values; GE leaves them out of its dumps")
    covered_dtype(value.data_type)
    return op.constant(value.numpy())


@lowering("Identity", "StopGradient", "TensorMove")
def identity(op: Op, x: Value) -> Value:
    return x


@lowering("IdentityN")
def identity_n(op: Op, x: list[Value]) -> list[Value]:
    return x


@lowering("NoOp")
def no_op(op: Op) -> list[Value]:
    return []


@lowering("Variable")
def variable(
    op: Op, *, index: int = 0, container: str = "", shared_name: str = "", value: Tensor | None = None
) -> Variable:
    """GE finds a variable by the name of its node, whatever `container` and `shared_name` are."""
    if value is not None and value.raw.nbytes:
        raise ValueError("a variable that has a value attribute is not covered")
    return op.variables.declare(Declaration(op.origin.name, op.step.form.declared))


@lowering("Assign", in_place=True)
def assign(op: Op, ref: Variable, value: Value, *, use_locking: bool) -> Variable:
    return _named(ref).write(value)


@lowering("AssignAdd", in_place=True)
def assign_add(op: Op, ref: Variable, value: Value, *, use_locking: bool) -> Variable:
    return _named(ref).write(_changed(ref, value, add))


@lowering("AssignSub", in_place=True)
def assign_sub(op: Op, var: Variable, value: Value, *, use_locking: bool) -> Variable:
    return _named(var).write(_changed(var, value, sub))


def _named(ref: object) -> Variable:
    if not isinstance(ref, Variable):
        raise ValueError("its first input must be a variable of the same graph")
    return ref


def _changed(ref: Variable, change: Value, combine: Callable[[Value, Value], Value]) -> Value:
    current = ref.read()
    expect_shape(change, "value", current.shape)
    return combine(current.widened(), change.widened()).cast(current.dtype)
