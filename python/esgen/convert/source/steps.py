"""A program that builds a graph, in terms that both languages can spell."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from esgen.graph.enums import DataType, Format, InputType
from gen_esb.schema.model import AttrType, AttrValue, Operator


class Holder(NamedTuple):
    """A tensor: a variable, or of an operator's result the port and the element."""

    variable: str
    operator: Operator | None = None
    port: int = 0
    element: int | None = None


# A node is reached through one of its tensors, or in the built graph by its name.
NodeRef = Holder | str


class Slot(NamedTuple):
    node: NodeRef
    is_input: bool
    number: int


class TensorValue(NamedTuple):
    data_type: DataType
    format: Format
    shape: tuple[int, ...]
    content: tuple[int | float, ...] | str | None  # The elements, a file's name, or None for the empty tensor.


class Value(NamedTuple):
    type: AttrType
    value: AttrValue | TensorValue


class Descriptor(NamedTuple):
    """A tensor descriptor without its attributes. None marks what was never set."""

    data_type: DataType
    format: Format
    shape: tuple[int, ...]
    origin_format: Format | None
    origin_shape: tuple[int, ...] | None
    shape_range: tuple[tuple[int, ...], ...]
    name: str
    on_device: bool


class Subgraph(NamedTuple):
    function: str


class Implicit(Enum):
    BUILDER = auto()
    DEFAULT = auto()  # Of an attribute.
    ABSENT = auto()  # An optional input.


Setting = str | DataType | Format | tuple[int, ...] | tuple[str, ...]
Argument = Holder | Subgraph | Value | Implicit | list[Holder] | list[Subgraph]


@dataclass(slots=True)
class NewNode:
    variable: str
    settings: dict[str, Setting] = field(default_factory=dict, kw_only=True)  # As in Describe.

    @property
    def holder(self) -> Holder:
        return Holder(self.variable)


@dataclass(slots=True)
class Input(NewNode):
    index: int
    name: str
    type: InputType
    data_type: DataType = DataType.DT_FLOAT
    format: Format = Format.FORMAT_ND
    shape: tuple[int, ...] = ()


@dataclass(slots=True)
class Variable(NewNode):
    index: int
    name: str


@dataclass(slots=True)
class Constant(NewNode):
    tensor: Value


@dataclass(slots=True)
class CallStep(NewNode):
    operator: Operator
    arguments: list[Argument]  # One for each parameter of the generated function.


@dataclass(slots=True)
class Describe:
    """Calls of a holder's setters, by their Python names without `set_`."""

    holder: Holder
    settings: dict[str, Setting]


@dataclass(slots=True)
class UpdateDescriptor:
    slot: Slot
    descriptor: Descriptor


@dataclass(slots=True)
class SetAttr:
    owner: NodeRef | Slot | None  # None for the built graph.
    name: str
    value: Value


@dataclass(slots=True)
class WaitFor:
    holder: Holder
    sources: list[Holder]


@dataclass(slots=True)
class ControlEdge:
    source: str
    target: str


@dataclass(slots=True)
class Build:
    outputs: list[Holder]


@dataclass(slots=True)
class LeftOut:
    what: str


Step = (
    Input
    | Variable
    | Constant
    | CallStep
    | Describe
    | UpdateDescriptor
    | SetAttr
    | WaitFor
    | ControlEdge
    | Build
    | LeftOut
)


@dataclass(slots=True)
class SourceFunction:
    name: str
    graph_name: str
    steps: list[Step] = field(default_factory=list)
    used: set[str] = field(default_factory=set)  # The variables that a later step reads.


@dataclass(slots=True)
class Program:
    checks: bool  # Whether its builders refuse wrong types and shapes.
    functions: list[SourceFunction] = field(default_factory=list)  # Each before its caller; the last builds the whole.
    operators: dict[str, Operator] = field(default_factory=dict)
    declared: dict[Operator, str] = field(default_factory=dict)  # Those that it declares, with their functions.
    constants_folder: str | None = None  # None if it reads no file.
