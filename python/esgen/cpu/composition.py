"""Turns an operator that is others composed into a plan of those others."""

from __future__ import annotations

from collections.abc import Sequence
from contextvars import Context
from itertools import count
from typing import Any

from numpy.typing import NDArray

from esgen.cpu.plan import Plan, Step, plan_graph
from esgen.cpu.values import NodeError, Value, graph_shape
from esgen.graph.arrays import data_type_of
from esgen.graph.builder import GraphBuilder, TensorHolder
from esgen.graph.enums import Format

DEEPEST_COMPOSITE = 32


def composed(step: Step, operands: Sequence[Any], formats: Sequence[Format]) -> tuple[Plan, list[bool]]:
    """A plan whose inputs are the operands' values in order, and whether it gives each of the node's outputs."""
    builder, indexes = Context().run(GraphBuilder, step.origin.name), count()

    def holder(value: Value | NDArray[Any] | None) -> TensorHolder | None:
        if value is None:
            return None
        index = next(indexes)
        shape = graph_shape(value.shape)
        return builder.create_input(index, data_type=data_type_of(value.dtype), format=formats[index], shape=shape)

    assert step.form.implementation
    holders = [list(map(holder, each)) if isinstance(each, list) else holder(each) for each in operands]
    # In a context of its own, so that no `attr_scope` around the run reaches these nodes.
    returned = Context().run(step.form.implementation.function, *holders, **step.attrs)
    outputs = list(returned) if isinstance(returned, list | tuple) else [returned]
    if not all(isinstance(output, TensorHolder | None) for output in outputs):
        raise TypeError("its composite must return TensorHolders")
    try:
        plan = plan_graph(builder.build_and_reset([output for output in outputs if output is not None]))
    except NodeError as error:
        raise ValueError(f"in its composite, {error.origin.type}: {error.cause}") from error
    _attribute_to(plan, step)
    return plan, [output is not None for output in outputs]


def _attribute_to(plan: Plan, owner: Step) -> None:
    """The user's graph has none of these nodes, so their failures name the one that it has."""
    for step in plan.steps:
        if step.form.type != "Variable":
            step.origin = owner.origin
        for subgraph in step.subgraphs:
            _attribute_to(subgraph, owner)
