"""Questions about a node's inputs. If there is no answer, NotImplementedError makes the node opaque."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from esgen.convert.from_onnx.table import OnnxNode
from esgen.graph.builder import TensorHolder
from esgen.graph.enums import DataType
from esgen.graph.errors import GraphError

Ints: TypeAlias = Sequence[int]

MAX_TABLE = 2**26  # The most elements of a constant that an importer computes.


def require(condition: object, what: str) -> None:
    """Makes the node opaque, unless the condition holds."""
    if not condition:
        raise NotImplementedError(f"it is supported only {what}")


def type_of(x: TensorHolder) -> DataType:
    if x.data_type is None:
        raise NotImplementedError("the data type of an input is not known")
    return x.data_type


def shape_of(x: TensorHolder) -> tuple[int, ...]:
    """With -1 for an open size."""
    if x.shape is None:
        raise NotImplementedError("the rank of an input is not known")
    return x.shape


def rank_of(x: TensorHolder) -> int:
    return len(shape_of(x))


def fixed(sizes: Ints) -> list[int]:
    require(-1 not in sizes, "with fixed sizes; --input_shape can set them")
    return list(sizes)


def constant_ints(node: OnnxNode, tensor: TensorHolder | None, what: str) -> list[int]:
    values = node.ints_of(tensor)
    if values is None:
        raise NotImplementedError(f"it is supported only with a constant as {what}")
    return values


def axis_of(axis: int, rank: int) -> int:
    """The axis, counted from the front."""
    if not -rank <= axis < rank:
        raise GraphError(f"axis {axis} is out of range for rank {rank}")
    return axis % rank
