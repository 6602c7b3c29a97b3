"""What esgen's one dispatcher needs to know of a Python signature: the fields of an EsgenFunction."""

from __future__ import annotations

from typing import NamedTuple

from gen_esb.signatures.layout import Result, Role
from gen_esb.signatures.python import Signature


class TableEntry(NamedTuple):
    name: str
    parameters: str
    result: str
    required_count: int
    takes_builder: bool
    takes_numbers: bool


def table_entry(signature: Signature) -> TableEntry:
    parameters = [*signature.positional, *sorted(signature.keyword, key=lambda parameter: parameter.arg_index)]
    result = [signature.result_class, *[field.name for field in signature.fields]]
    return TableEntry(
        signature.name,
        " ".join([parameter.name for parameter in parameters]),
        " ".join(result) if signature.result is Result.STRUCT else "",
        sum([parameter.default is None for parameter in signature.positional]),
        any(parameter.role is Role.BUILDER for parameter in signature.positional),
        signature.takes_numbers,
    )
