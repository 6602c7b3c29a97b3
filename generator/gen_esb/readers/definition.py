"""What every reader yields: one definition of an operator, readable or not."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from gen_esb.diagnostics import InputError, Location, odd_character
from gen_esb.schema.model import Attr, Operator, Port, Subgraph

MAX_NAME_LENGTH = 200  # An operator's name becomes part of file names.
MAX_MEMBERS = 1024  # Of each kind: inputs, outputs, attributes, subgraphs.

# By chip family or "aicpu", then by port: its data type in each variant of the kernel.
Kernels = dict[str, dict[str, tuple[str, ...]]]


class UnsupportedError(InputError):
    """A valid definition that cannot be turned into functions. The operator is skipped."""


class Form(IntEnum):
    """Of several definitions of one operator, the lowest form counts."""

    PROTOTYPE = 0  # REG_OP, or its record in a registry or a compiled library.
    OP_DEF = 1
    AICPU_OP_DEF = 2
    MSOPGEN = 3  # What a project was started from, and may have outgrown.


@dataclass(frozen=True, slots=True)
class Definition:
    name: str
    location: Location
    result: Operator | InputError  # An error is held back: the operator may be unwanted, or defined elsewhere.
    form: Form = Form.PROTOTYPE
    guard: str = ""  # The per-operator guard around it.
    read_kernels: Callable[[], Kernels] = field(default=dict, compare=False)  # Generating code needs none.


def is_name(text: str) -> bool:
    return text.isascii() and text.isidentifier() and len(text) <= MAX_NAME_LENGTH


def not_a_name(text: str) -> str:
    if len(text) > MAX_NAME_LENGTH:
        return f"a name is longer than the limit of {MAX_NAME_LENGTH} characters"
    return f"{text!r} is not a name of ASCII letters, digits and underscores{odd_character(text)}"


def check_members(operator: Operator) -> Operator:
    groups: dict[str, Sequence[Port | Attr | Subgraph]] = {
        "inputs": operator.inputs,
        "outputs": operator.outputs,
        "attributes": operator.attrs,
        "subgraphs": operator.subgraphs,
    }
    for kind, members in groups.items():
        if len(members) > MAX_MEMBERS:
            raise InputError(f"{operator.name} has more {kind} than the limit of {MAX_MEMBERS}", operator.location)
        names = [member.name for member in members]
        if len(set(names)) < len(names):
            repeated = next(name for name in names if names.count(name) > 1)
            raise InputError(f"{operator.name} has two {kind} named {repeated}", operator.location)
    return operator
