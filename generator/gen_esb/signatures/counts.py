"""Attributes that only repeat the size of a dynamic port, which the backends fill in and check.

The operators are listed by name because the attribute's name proves nothing: in SparseCross and in the YOLO
operators, `N` means something else.
"""

from __future__ import annotations

from gen_esb.schema.model import Attr, AttrType, Operator, Port, PortKind

_COUNTS_INPUTS = dict.fromkeys(
    (
        "AccumulateNV2",
        "AddN",
        "Concat",
        "ConcatD",
        "ConcatOffset",
        "ConcatOffsetD",
        "ConcatV2",
        "ConcatV2D",
        "DynamicStitch",
        "Pack",
        "ParallelConcat",
        "ParallelDynamicStitch",
        "SparseConcat",
    ),
    "N",
)
_COUNTS_OUTPUTS = {
    "SparseSplit": "num_split",
    "Split": "num_split",
    "SplitD": "num_split",
    "SplitV": "num_split",
    "SplitVD": "num_split",
    "Unpack": "num",
}


def counts_inputs(op: Operator, attr: Attr) -> bool:
    return _COUNTS_INPUTS.get(op.name) == attr.name and _can_count(attr, op.inputs)


def counts_outputs(op: Operator, attr: Attr) -> bool:
    return _COUNTS_OUTPUTS.get(op.name) == attr.name and _can_count(attr, op.outputs)


def role(op: Operator, attr: Attr) -> str:
    """The name of the attribute's EsgenAttrRole, without its prefix."""
    return "COUNTS_INPUTS" if counts_inputs(op, attr) else "COUNTS_OUTPUTS" if counts_outputs(op, attr) else "PLAIN"


def counted_port(ports: tuple[Port, ...]) -> Port:
    return next(port for port in ports if port.kind is PortKind.DYNAMIC)


def _can_count(attr: Attr, ports: tuple[Port, ...]) -> bool:
    """A custom operator may reuse one of the names for something else."""
    return attr.type is AttrType.INT and any(port.kind is PortKind.DYNAMIC for port in ports)
