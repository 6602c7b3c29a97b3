"""Where each node will run, as far as the kernel tables tell."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from typing import NamedTuple

from esgen.checking.engine import COLLECTIVE_PREFIX, CONSTANTS, HANDLED_BY_GE, is_random
from esgen.checking.kernels import AI_CORE, AI_CPU, Kernel, KernelPort, KernelTables
from esgen.graph.binding import BoundPort, binding_of
from esgen.graph.enums import DataType
from esgen.graph.graph import Endpoint, Graph, InputSlot, Node
from esgen.graph.tensor_info import TensorInfo

_CASTABLE = {DataType.DT_FLOAT16, DataType.DT_FLOAT, DataType.DT_BF16}


class Verdict(str, Enum):
    """What the tables say of a node."""

    AI_CORE = "AI Core"
    CAST = "AI Core after a cast"
    COMPILE_TIME = "decided at compile time"
    AI_CPU = "AI CPU"
    OTHER_UNIT = "another unit"
    NO_KERNEL = "no kernel listed"
    GE = "handled by GE"

    def __str__(self) -> str:
        return self.value


class NodePlacement(NamedTuple):
    """A node, its verdict, and the reason in words where there is more to say."""

    node: Node
    verdict: Verdict
    reason: str


class _Operand(NamedTuple):
    port: str
    position: int  # Of the port, which can have many slots.
    is_input: bool
    data_type: DataType | None


_Answer = tuple[Verdict, str]
_Slots = tuple[tuple[str | None, TensorInfo | None], ...]  # The port of each, and what it holds if it is connected.


def place_nodes(graph: Graph, tables: KernelTables) -> Iterator[NodePlacement]:
    """For each node of the graph and its subgraphs."""
    constants: set[Node] = set()
    answers: dict[tuple[str, _Slots, _Slots], _Answer] = {}
    for node in graph.get_all_nodes():
        op_type, slots = node.type, node.inputs
        if op_type in CONSTANTS or _follows_from_constants(op_type, slots, constants):
            constants.add(node)
        if op_type in HANDLED_BY_GE:
            yield NodePlacement(node, Verdict.GE, "")
            continue
        inputs = tuple([(slot.port, slot.source and slot.source.facts) for slot in slots])
        outputs = tuple([(slot.port, Endpoint(node, index).facts) for index, slot in enumerate(node.outputs)])
        answer = answers.get((op_type, inputs, outputs))
        if answer is None:
            bound = binding_of(node)
            operands = [*_operands(inputs, bound.inputs, True), *_operands(outputs, bound.outputs, False)]
            has_open_sizes = any(facts and facts.shape and -1 in facts.shape for _, facts in inputs)
            answer = answers[op_type, inputs, outputs] = _place(tables, op_type, operands, has_open_sizes)
        if node in constants and answer[0] is not Verdict.AI_CORE:
            answer = Verdict.COMPILE_TIME, "its inputs are constant, so GE may compute it beforehand"
        yield NodePlacement(node, *answer)


def _follows_from_constants(op_type: str, slots: list[InputSlot], constants: set[Node]) -> bool:
    sources = [slot.source for slot in slots if slot.source]
    if op_type in ("Shape", "Size", "Rank"):
        return all(source.shape is not None and -1 not in source.shape for source in sources)
    return bool(sources) and all(source.node in constants for source in sources) and not is_random(op_type)


def _operands(slots: _Slots, ports: list[BoundPort], is_input: bool) -> Iterable[_Operand]:
    positions = {port.name: position for position, port in enumerate(ports)}
    return dict.fromkeys(
        _Operand(port or "", positions.get(port or "", index), is_input, facts.data_type)
        for index, (port, facts) in enumerate(slots)
        if facts
    )


def _place(tables: KernelTables, op_type: str, operands: list[_Operand], has_open_sizes: bool) -> _Answer:
    kernels = tables.kernels(op_type)
    on_core = [kernel for kernel in kernels if kernel.unit == AI_CORE]
    answers = [answer for kernel in on_core if (answer := _on_ai_core(kernel, operands, has_open_sizes))]
    if answers:
        return min(answers, key=lambda answer: answer[0] is Verdict.CAST)
    if not on_core and any(twin.unit == AI_CORE for twin in tables.kernels(f"{op_type}D")):
        return Verdict.COMPILE_TIME, f"the AI Core has a kernel for {op_type}D, the form with constant operands"
    if op_type.startswith(COLLECTIVE_PREFIX):
        return Verdict.OTHER_UNIT, "HCCL"
    if not tables.is_complete and not kernels:
        return Verdict.COMPILE_TIME, "CANN's own tables were not read"

    types = _listed(operand.data_type for operand in operands if operand.is_input)
    lacks = f"no AI Core kernel takes ({types})" if on_core else f"{tables.family} lists no AI Core kernel"
    for kernel in kernels:
        if kernel.unit != AI_CORE and all(wanted in port.types for port, wanted in _pairs(kernel, operands)):
            if kernel.unit != AI_CPU:
                return Verdict.OTHER_UNIT, kernel.unit
            return Verdict.AI_CPU, f"{lacks}, so it falls back to the AI CPU unless a pass replaces it"
    nor = f"no AI CPU kernel takes ({types})" if len(kernels) > len(on_core) else "the AI CPU has none"
    return Verdict.NO_KERNEL, f"{lacks}, and {nor}; it compiles only if a pass replaces it"


def _on_ai_core(kernel: Kernel, operands: Sequence[_Operand], has_open_sizes: bool) -> _Answer | None:
    pairs = _pairs(kernel, operands)
    count = min((len(port.types) for port, _ in pairs), default=0)
    changes = [
        [(port, wanted, port.types[n]) for port, wanted in pairs if port.types[n] != wanted] for n in range(count)
    ]
    fits = [] in changes
    if kernel.picks_types_late and not fits:
        return Verdict.COMPILE_TIME, "the AI Core kernel chooses its types while the graph compiles"
    if pairs and not fits:
        return _with_casts(changes)
    if not pairs or any(operand.is_input and operand.data_type is None for operand in operands):
        return Verdict.COMPILE_TIME, "the AI Core has a kernel, but the types are not known"
    if has_open_sizes and not kernel.takes_open_sizes:
        return Verdict.COMPILE_TIME, "the AI Core kernel needs the open sizes to be fixed"
    return Verdict.AI_CORE, "the kernel can still decline these shapes or attributes" if kernel.may_decline else ""


def _with_casts(changes: list[list[tuple[KernelPort, DataType, DataType | None]]]) -> _Answer | None:
    """GE takes a kernel if each port lists its type in some variant, or another floating-point type."""
    possible = [
        variant
        for variant in changes
        if all({wanted, given} <= _CASTABLE or wanted in port.types for port, wanted, given in variant)
    ]
    if not possible:
        return None
    fewest = min(possible, key=len)
    casts = ", ".join(f"{port.name} as {_listed([given])}, not {_listed([wanted])}" for port, wanted, given in fewest)
    return Verdict.CAST, f"the nearest AI Core kernel has {casts}; GE casts if its precision mode allows"


def _pairs(kernel: Kernel, operands: Sequence[_Operand]) -> list[tuple[KernelPort, DataType]]:
    """Each operand of known type with its port of the kernel: by name if the table uses the prototype's names."""
    pairs = []
    for is_input, ports in ((True, kernel.inputs), (False, kernel.outputs)):
        side = [operand for operand in operands if operand.is_input is is_input]
        by_name = {port.name: port for port in ports}
        use_names = kernel.inputs is kernel.outputs or all(operand.port in by_name for operand in side)
        for operand in side:
            port = by_name.get(operand.port) if use_names else dict(enumerate(ports)).get(operand.position)
            if port and port.types and operand.data_type is not None:
                pairs.append((port, operand.data_type))
    return pairs


def _listed(types: Iterable[DataType | None]) -> str:
    return ", ".join("unknown" if each is None else each.name for each in types)
