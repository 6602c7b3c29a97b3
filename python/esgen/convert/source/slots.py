"""Which of a node's inputs or outputs belong to which port of its prototype."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from esgen.graph.errors import GraphError
from esgen.graph.graph import InputSlot, OutputSlot
from esgen.graph.tensor_desc import TensorDesc
from gen_esb.schema.model import Port, PortKind


def slots_by_port(
    slots: Sequence[InputSlot | OutputSlot], desc_of: Callable[[int], TensorDesc], ports: Sequence[Port]
) -> list[list[int]]:
    """Other writers record less than a builder does: only the slots' names, or not even those."""
    by_port: dict[str | None, list[int]] = {}
    for number, slot in enumerate(slots):
        by_port.setdefault(slot.port, []).append(number)
    if by_port.keys() <= {port.name for port in ports}:
        return _checked([by_port.get(port.name, []) for port in ports], slots, ports)
    names = {slot.name if slot.port else desc_of(number).name: number for number, slot in enumerate(slots)}
    if "" in names or len(names) < len(slots):
        return _checked(_by_position(len(slots), ports), slots, ports)
    return _checked([_take_named(names, port) for port in ports], slots, ports)


def in_call_order(by_port: list[list[int]], ports: Sequence[Port]) -> list[int | None]:
    """For each slot that a call creates, the original's. An older prototype may have lacked a port."""
    order: list[int | None] = []
    for numbers, port in zip(by_port, ports, strict=True):
        order += numbers if numbers or port.kind is PortKind.DYNAMIC else [None]
    return order


def _take_named(names: dict[str, int], port: Port) -> list[int]:
    if port.kind is not PortKind.DYNAMIC:
        return [names.pop(port.name)] if port.name in names else []
    taken: list[int] = []
    while (name := f"{port.name}{len(taken)}") in names:
        taken.append(names.pop(name))
    return taken


def _by_position(count: int, ports: Sequence[Port]) -> list[list[int]]:
    if sum(port.kind is PortKind.DYNAMIC for port in ports) > 1:
        raise GraphError("its slots have no names, so they cannot be shared out among several dynamic ports")
    by_port, start = [], 0
    for port in ports:
        size = max(count - len(ports) + 1, 0) if port.kind is PortKind.DYNAMIC else 1
        by_port.append(list(range(start, min(start + size, count))))
        start += size
    return by_port


def _checked(
    by_port: list[list[int]], slots: Sequence[InputSlot | OutputSlot], ports: Sequence[Port]
) -> list[list[int]]:
    placed: set[int] = set()
    for numbers, port in zip(by_port, ports, strict=True):
        placed.update(numbers if port.kind is PortKind.DYNAMIC else numbers[:1])
    for number, slot in enumerate(slots):
        if number not in placed and (isinstance(slot, OutputSlot) or slot.source):
            side = "output" if isinstance(slot, OutputSlot) else "input"
            raise GraphError(f"its prototype has no place for {side} {number} ({slot.name!r})")
    return [[number for number in numbers if number in placed] for numbers in by_port]
