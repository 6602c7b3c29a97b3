"""Where each node will run, as far as the kernel tables tell."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from functools import cache, partial
from typing import NamedTuple

from esgen.checking.engine import COLLECTIVE_PREFIX, HANDLED_BY_GE, REPLACED_BY_PASSES
from esgen.checking.kernels import AI_CORE, AI_CPU, Kernel, KernelPort, KernelTables, type_name
from esgen.graph.binding import binding_of, why_opaque
from esgen.graph.enums import DataType
from esgen.graph.graph import Endpoint, Graph, Node
from esgen.graph.op_types import CONSTANTS, RANDOM_PREFIXES, READS_ONLY_SHAPES

_CASTABLE = {DataType.DT_FLOAT16, DataType.DT_FLOAT, DataType.DT_BF16}
_INDEXES = {DataType.DT_INT32, DataType.DT_INT64}
_MOST_HOST_ELEMENTS = 8  # GE computes tensors up to this size on the host, if they follow from shapes.
_LIBRARY_ATTR = "_ge_attr_op_kernel_lib_name"


class Verdict(str, Enum):
    """What the tables say of a node."""

    AI_CORE = "AI Core"
    CAST = "AI Core after a cast"
    COMPILE_TIME = "decided at compile time"
    AI_CPU = "AI CPU"
    OTHER_UNIT = "another unit"
    NO_KERNEL = "no kernel listed"
    GE = "handled by GE"
    UNKNOWN = "not known"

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
    is_parameter: bool = False  # A few numbers, such as an axis or a size, that cost nothing to convert.


class _Change(NamedTuple):
    """An operand that one variant of a kernel takes in another type."""

    port: KernelPort
    operand: _Operand
    new_type: DataType | None

    @property
    def is_possible(self) -> bool:
        """GE takes a kernel if each port lists its type in some variant, or another floating-point type.

        Exporters also write axes and sizes as int64 where a kernel has int32, and CANN's passes convert those.
        """
        both = {self.operand.data_type, self.new_type}
        is_index = self.operand.is_parameter and both <= _INDEXES
        return is_index or both <= _CASTABLE or self.operand.data_type in self.port.types


_Answer = tuple[Verdict, str]

# By a word in the name of the kernel library that a compiled file records for a node.
_RECORDED = {
    "aicore": Verdict.AI_CORE,
    "vector": Verdict.AI_CORE,
    "aicpu": Verdict.AI_CPU,
    "ge_local": Verdict.GE,
    "rts": Verdict.GE,
}


def place_nodes(graph: Graph, tables: KernelTables) -> Iterator[NodePlacement]:
    """Places each node of the graph and its subgraphs."""
    constants, parameters = _constants_and_parameters(graph)
    place = cache(partial(_place, tables))
    for node in graph.get_all_nodes():
        answer = _without_tables(node)
        if answer is None:
            has_open_sizes = any(-1 in (slot.source.shape or ()) for slot in node.inputs if slot.source)
            answer = place(node.type, tuple(dict.fromkeys(_operands(node, parameters))), has_open_sizes)
            if node in constants and answer[0] is not Verdict.AI_CORE:
                answer = Verdict.COMPILE_TIME, "its inputs are constant, so GE may compute it beforehand"
            elif node in parameters and answer[0] in (Verdict.CAST, Verdict.AI_CPU):
                answer = Verdict.COMPILE_TIME, "it computes a few sizes or scalars, which costs little on any unit"
        yield NodePlacement(node, *answer)


def _without_tables(node: Node) -> _Answer | None:
    if node.type in HANDLED_BY_GE:
        return Verdict.GE, ""
    if node.has_attr(_LIBRARY_ATTR) and (library := str(node.get_attr(_LIBRARY_ATTR))):
        verdict = next((each for word, each in _RECORDED.items() if word in library.lower()), Verdict.OTHER_UNIT)
        return verdict, f"the file records that it was compiled for {library}"
    if reason := why_opaque(node):
        return Verdict.UNKNOWN, reason
    if node.type == "Cast" and node.get_outputs_size():
        types = [slot.source.data_type for slot in node.inputs if slot.source]
        if None not in types and types == [Endpoint(node, 0).data_type]:
            return Verdict.GE, "GE removes a Cast that changes nothing"
    return None


def _constants_and_parameters(graph: Graph) -> tuple[set[Node], set[Node]]:
    """The nodes that follow from constants; and the small ones that follow from constants, shapes and scalar inputs."""
    constants: set[Node] = set()
    parameters: set[Node] = set()
    for each in (graph, *graph.get_all_subgraphs()):
        for node in each.sorted_nodes():
            if not node.get_outputs_size() or node.type.startswith(RANDOM_PREFIXES):
                continue
            sources, shape = [slot.source for slot in node.inputs if slot.source], Endpoint(node, 0).shape
            if node.type in READS_ONLY_SHAPES:
                is_constant, is_parameter = all(_count(source.shape) is not None for source in sources), True
            elif sources:
                is_constant = all(source.node in constants for source in sources)
                is_parameter = is_constant or all(source.node in parameters for source in sources)
            else:
                is_constant = node.type in CONSTANTS
                if shape is None and node.type == "Data" and Endpoint(node, 0).data_type is not None:
                    shape = tuple(node.get_output_desc(0).shape)  # A file gives a scalar no sizes.
                is_parameter = is_constant or shape == ()
            if is_constant:
                constants.add(node)
            if is_parameter and (count := _count(shape)) is not None and count <= _MOST_HOST_ELEMENTS:
                parameters.add(node)
    return constants, parameters


def _count(shape: tuple[int, ...] | None) -> int | None:
    return None if shape is None or min(shape, default=0) < 0 else math.prod(shape)


def _operands(node: Node, parameters: set[Node]) -> Iterator[_Operand]:
    bound = binding_of(node)
    inputs, outputs = ({port.name: at for at, port in enumerate(side)} for side in (bound.inputs, bound.outputs))
    for index, (_, port, source) in enumerate(node.inputs):
        if source:
            yield _Operand(port or "", inputs.get(port or "", index), True, source.data_type, source.node in parameters)
    for index, slot in enumerate(node.outputs):
        yield _Operand(slot.port or "", outputs.get(slot.port or "", index), False, Endpoint(node, index).data_type)


def _place(tables: KernelTables, op_type: str, operands: Sequence[_Operand], has_open_sizes: bool) -> _Answer:
    verdict, reason = _on_any_unit(tables, op_type, operands, has_open_sizes)
    has_bfloat16 = any(operand.data_type == DataType.DT_BF16 for operand in operands)
    if has_bfloat16 and not tables.has_bfloat16 and verdict is Verdict.COMPILE_TIME:
        return Verdict.CAST, f"the AI Core of {tables.family} has no bfloat16; use DT_FLOAT16 or DT_FLOAT"
    if verdict in (Verdict.AI_CPU, Verdict.NO_KERNEL):
        reason += "".join(f"; {advice}" for advice in _alternatives(tables, op_type, operands))
    return verdict, reason


def _on_any_unit(tables: KernelTables, op_type: str, operands: Sequence[_Operand], has_open_sizes: bool) -> _Answer:
    kernels = tables.kernels(op_type)
    on_core = tables.on_core(op_type)
    answers = [answer for kernel in on_core if (answer := _on_ai_core(kernel, operands, has_open_sizes))]
    best = min(answers, key=lambda answer: answer[0] is Verdict.CAST, default=None)
    if best and best[0] is not Verdict.CAST:
        return best
    has_parameter = any(operand.is_parameter for operand in operands[1:])
    for twin in tables.on_core(f"{op_type}D"):
        if not on_core or (has_parameter and _takes_first_operand(twin, operands)):
            return Verdict.COMPILE_TIME, f"the AI Core has a kernel for {op_type}D, the form with constant operands"
    if best:
        return best
    if not on_core and op_type in REPLACED_BY_PASSES:
        return Verdict.COMPILE_TIME, f"a pass of CANN's replaces it by {REPLACED_BY_PASSES[op_type]}"
    if op_type.startswith(COLLECTIVE_PREFIX):
        return Verdict.OTHER_UNIT, "HCCL"
    if not tables.is_complete and not kernels:
        return Verdict.COMPILE_TIME, "CANN's own tables were not read"

    types = _listed(operand.data_type for operand in operands if operand.is_input)
    lacks = f"no AI Core kernel takes ({types})" if on_core else f"{tables.family} lists no AI Core kernel"
    for kernel in kernels:
        if kernel.unit != AI_CORE and all(
            operand.data_type in port.types for port, operand in _pairs(kernel, operands)
        ):
            if kernel.unit != AI_CPU:
                return Verdict.OTHER_UNIT, kernel.unit
            return Verdict.AI_CPU, f"{lacks}, so it falls back to the AI CPU unless a pass replaces it"
    nor = f"no AI CPU kernel takes ({types})" if len(kernels) > len(on_core) else "the AI CPU has none"
    return Verdict.NO_KERNEL, f"{lacks}, and {nor}; it compiles only if a pass replaces it"


def _takes_first_operand(kernel: Kernel, operands: Sequence[_Operand]) -> bool:
    """For the kernel of another version of the operator, whose other ports differ."""
    first = [operand._replace(port="") for operand in operands[:1]]
    return kernel.picks_types_late or all(each.data_type in port.types for port, each in _pairs(kernel, first))


def _alternatives(tables: KernelTables, op_type: str, operands: Sequence[_Operand]) -> Iterator[str]:
    """What would have an AI Core kernel: other types, or another version of the operator."""
    inputs = [operand for operand in operands if operand.is_input]
    for kernel in tables.on_core(op_type)[:1]:
        pairs = _pairs(kernel, inputs) + _pairs(kernel, operands)
        for port in [port for port, operand in pairs if operand.data_type not in port.types][:1]:
            yield f"the AI Core takes {port.name} as {_listed(dict.fromkeys(port.types))}"
    siblings = [
        name
        for name in tables.siblings(op_type)
        if any(_takes_first_operand(kernel, operands) for kernel in tables.on_core(name))
    ]
    if siblings:
        yield f"the AI Core has a kernel for {' and for '.join(siblings)}"


def _on_ai_core(kernel: Kernel, operands: Sequence[_Operand], has_open_sizes: bool) -> _Answer | None:
    pairs = _pairs(kernel, operands)
    count = min((len(port.types) for port, _ in pairs), default=0)
    changes = [
        [_Change(port, operand, port.types[n]) for port, operand in pairs if port.types[n] != operand.data_type]
        for n in range(count)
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


def _with_casts(changes: list[list[_Change]]) -> _Answer | None:
    possible = [variant for variant in changes if all(change.is_possible for change in variant)]
    if not possible:
        return None
    fewest = min(([change for change in variant if not change.operand.is_parameter] for variant in possible), key=len)
    if not fewest:
        return Verdict.COMPILE_TIME, "an AI Core kernel fits once a constant or a size has another type"
    casts = ", ".join(f"{port.name} as {type_name(new)}, not {type_name(old.data_type)}" for port, old, new in fewest)
    return Verdict.CAST, f"the nearest AI Core kernel has {casts}; GE casts if its precision mode allows"


def _pairs(kernel: Kernel, operands: Sequence[_Operand]) -> list[tuple[KernelPort, _Operand]]:
    """Each operand of known type with its port of the kernel: by name if the table uses the prototype's names."""
    pairs = []
    for is_input, ports in ((True, kernel.inputs), (False, kernel.outputs)):
        side = [operand for operand in operands if operand.is_input is is_input]
        by_name = {port.name: port for port in ports}
        use_names = kernel.inputs is kernel.outputs or all(operand.port in by_name for operand in side)
        for operand in side:
            port = by_name.get(operand.port) if use_names else dict(enumerate(ports)).get(operand.position)
            if port and port.types and operand.data_type is not None:
                pairs.append((port, operand))
    return pairs


def _listed(types: Iterable[DataType | None]) -> str:
    return ", ".join(map(type_name, types))
