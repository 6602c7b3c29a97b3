"""`ge.es.tensor_like`."""

from __future__ import annotations

from esgen import GraphBuilder, TensorHolder, TensorLike


def resolve_builder(*values: object) -> GraphBuilder:
    """The first builder among `values`, or that of the first tensor."""
    for value in values:
        if isinstance(value, (GraphBuilder, TensorHolder)):
            return value if isinstance(value, GraphBuilder) else value.get_owner_builder()
    raise ValueError("no argument is a TensorHolder or a GraphBuilder")


def convert_to_tensor_holder(
    value: TensorHolder | TensorLike | None, owner_builder: GraphBuilder
) -> TensorHolder | None:
    """A constant for a number or a list; a tensor and None stay as they are."""
    return value if value is None or isinstance(value, TensorHolder) else owner_builder.create_const(value)
