"""The tensors of a case, by port and by slot."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from esgen.optools.specs.field import Field
from esgen.optools.specs.shapes import Shape
from gen_esb.schema.model import Port, PortKind


@dataclass(frozen=True, slots=True)
class Tensor:
    """An input or an output of a case."""

    dtype: str  # "DT_FLOAT16"
    shape: Shape | None  # None for an unknown rank.
    format: str  # "FORMAT_ND"
    origin_shape: Shape | None
    origin_format: str
    value: tuple[float, ...] | None  # The elements of a constant.
    source: Field = field(compare=False, repr=False)


Tensors = Mapping[str, tuple[Tensor, ...]]  # By port; an absent optional input has none.


class Slot(NamedTuple):
    name: str
    port: Port
    tensor: Tensor | None


def slots_of(ports: Iterable[Port], tensors: Tensors) -> Iterator[Slot]:
    for port in ports:
        members = tensors[port.name]
        if port.kind is PortKind.DYNAMIC:
            yield from (Slot(f"{port.name}{index}", port, tensor) for index, tensor in enumerate(members))
        else:
            yield Slot(port.name, port, members[0] if members else None)
