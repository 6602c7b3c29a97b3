"""What esgen's one dispatcher needs to know of a Python signature: the fields of an EsgenFunction."""

from __future__ import annotations

from typing import NamedTuple

from gen_esb.signatures.layout import ResultKind, Role
from gen_esb.signatures.names import UsedNames
from gen_esb.signatures.python import Signature


class TableEntry(NamedTuple):
    name: str
    parameters: str
    result: str
    required_count: int
    takes_builder: bool
    takes_numbers: bool


def field_names(signature: Signature) -> list[str]:
    """A named tuple's fields cannot start with an underscore."""
    names = [field.name for field in signature.fields]
    scope = UsedNames(names)
    return [scope.claim(f"out{name}") if name.startswith("_") else name for name in names]


def table_entry(signature: Signature) -> TableEntry:
    parameters = [*signature.positional, *sorted(signature.keyword, key=lambda parameter: parameter.arg_index)]
    result = [signature.result_class, *field_names(signature)] if signature.result is ResultKind.STRUCT else []
    return TableEntry(
        signature.name,
        " ".join([parameter.name for parameter in parameters]),
        " ".join(result),
        sum([parameter.default is None for parameter in signature.positional]),
        any(parameter.role is Role.BUILDER for parameter in signature.positional),
        signature.takes_numbers,
    )
